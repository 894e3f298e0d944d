//! Messages and calls that were logged in the text of a model's chat template.

use serde_json::{Value, json};

use crate::import::value::decoded;

/// What comes before a role, after it, and after its message, in Llama 3's template and ChatML.
const TEMPLATES: [[&str; 3]; 2] = [
    ["<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"],
    ["<|im_start|>", "\n", "<|im_end|>"],
];
#[rustfmt::skip]
const OPENINGS: &[&str] = &["<|", "<｜", "<s>", "[INST]", "<bos>", "<start_of_turn>", "Human:"];

pub(super) fn is_template(text: &str) -> bool {
    (OPENINGS.iter()).any(|opening| text.trim_start().starts_with(opening))
}

/// The messages in a prompt, if all of it is in a known template.
pub(super) fn messages(text: &str) -> Option<Vec<Value>> {
    let text = text
        .trim_start()
        .trim_start_matches("<|begin_of_text|>")
        .trim_start();
    let [before, after, end] = TEMPLATES
        .into_iter()
        .find(|[before, ..]| text.starts_with(before))?;
    let mut messages = Vec::new();
    for turn in text.split(before).skip(1) {
        let (role, rest) = turn.split_once(after).unwrap_or((turn, ""));
        if role == "assistant" && rest.trim().is_empty() {
            continue;
        }
        let words = rest.trim_end().strip_suffix(end)?;
        let role = ["system", "user", "assistant"]
            .into_iter()
            .find(|known| *known == role)?;
        messages.push(json!({"role": role, "content": words.trim()}));
    }
    Some(messages)
}

/// A text without its elements of one tag, and what each of them holds.
fn elements<'a>(text: &'a str, tag: &str) -> Option<(String, Vec<&'a str>)> {
    let (opening, closing) = (format!("<{tag}>"), format!("</{tag}>"));
    let mut pieces = text.split(&opening);
    let (mut rest, mut held) = (pieces.next()?.to_owned(), Vec::new());
    for piece in pieces {
        let (inner, after) = piece.split_once(&closing)?;
        held.push(inner.trim());
        rest.push_str(after);
    }
    (!held.is_empty()).then(|| (rest.trim().into(), held))
}

/// The assistant's message that a text with Hermes's `<tool_call>` tags stands for.
pub(super) fn tagged_calls(text: &str) -> Option<Value> {
    let (words, held) = elements(text, "tool_call")?;
    let call = |inner: &&str| {
        Some(decoded(&(*inner).into()).into_owned()).filter(|call| call["name"].is_string())
    };
    let calls: Vec<Value> = held.iter().map(call).collect::<Option<_>>()?;
    let words = Some(words).filter(|words| !words.is_empty());
    Some(json!({"role": "assistant", "content": words, "tool_calls": calls}))
}

/// The results in a text of `<tool_response>` tags. One that names no tool answers the call in its
/// position.
pub(super) fn tagged_results(text: &str, asking: &Value, answered: usize) -> Option<Vec<Value>> {
    let (_, held) = elements(text, "tool_response").filter(|(rest, _)| rest.is_empty())?;
    let result = |(index, inner): (usize, &str)| {
        let inner = Value::from(inner);
        let named = decoded(&inner);
        let (name, content) = match named["name"].is_string() && named.get("content").is_some() {
            true => (&named["name"], &named["content"]),
            false => (&asking["tool_calls"][answered + index]["name"], &inner),
        };
        json!({"role": "tool", "name": name, "content": content})
    };
    Some(held.into_iter().enumerate().map(result).collect())
}
