//! Records that hold a whole conversation, or a question and its answer.

use serde_json::{Value, json};

use super::Piece;
use crate::import::chat::{Output, Prompt, is_message, say};
use crate::import::mapping::Found;
use crate::import::node::Facts;
use crate::import::value::{as_text, decoded, is_given, items};

pub(super) fn has_text(found: &Found) -> bool {
    found.contains_key("messages") || found.contains_key("question")
}

/// `is_event` says that the record is an event already, whose other fields stand.
pub(super) fn read(
    record: Value,
    is_event: bool,
    found: &Found,
    facts: &Facts,
    mut aliases: Vec<u64>,
) -> Piece {
    let mut prompt = match conversation(found, is_event) {
        Ok(prompt) => prompt,
        Err(reason) => return Piece::Unusable(reason),
    };
    aliases.extend(facts.id.as_deref().map(crate::import::hash));
    // An id made from the content must be the one that the event had before, and must tell apart
    // rows that differ only in a column that is not imported.
    let id =
        (facts.id.clone()).or_else(|| Some(crate::line::content_id(record.as_object()?.clone())));
    let mut event = record;
    if !is_event {
        prompt.add_settings(&event);
        event = json!({"usage": decoded(&event["usage"]), "params": prompt.params});
    }
    facts.write(&mut event);
    event["id"] = json!(id);
    event["system"] = Value::Null;
    event["messages"] = prompt.messages.into();
    if !prompt.tools.is_empty() {
        event["tools"] = prompt.tools.into();
    }
    Piece::Transcript(event, aliases)
}

fn conversation(found: &Found, is_event: bool) -> Result<Prompt, String> {
    let field = |name: &str| found.get(name).unwrap_or(&Value::Null);
    let history = decoded(field("messages"));
    if history.is_string() {
        return Err("`messages` is text, and not a JSON list of messages".into());
    }
    let mut prompt = Prompt::read(&history)?;
    let speaker = |prompt: &Prompt| prompt.messages.last().map(|it| it["role"].clone());
    let has_asked =
        |prompt: &Prompt| speaker(prompt).is_some_and(|it| it == "user" || it == "tool");
    // Messages may be the history before a question, or may hold it and its answer too.
    let holds = |text: &Value| {
        prompt
            .messages
            .iter()
            .rev()
            .take(1)
            .any(|it| it["content"] == *text)
    };
    let is_complete = holds(field("answer")) && is_given(field("answer"));
    if let Some(question) = found.get("question")
        && !(is_event || is_complete || has_asked(&prompt))
    {
        let inner = decoded(question);
        if inner["messages"].is_array() || items(&inner).first().is_some_and(is_message) {
            prompt = Prompt::read(&inner)?;
        } else {
            prompt.messages.push(say("user", as_text(question)));
        }
    }
    if has_asked(&prompt) {
        prompt
            .messages
            .extend(Output::read(field("answer"))?.messages);
    }
    supplement(&mut prompt, found);
    Ok(prompt)
}

/// Adds the system prompt, tools and retrieved text that a record keeps beside its messages.
pub(super) fn supplement(prompt: &mut Prompt, found: &Found) {
    if let Some(tools) = found.get("tools") {
        prompt.add_tools(tools);
    }
    if let Some(system) = found.get("system") {
        prompt.lead_with(system);
    }
    let Some(passages) = found.get("context").and_then(passages) else {
        return;
    };
    let is_question =
        |it: &&mut Value| it["role"] == "user" && it["content"][0]["type"] != "tool_result";
    let answer = prompt
        .messages
        .iter()
        .rposition(|it| it["role"] == "assistant");
    let is_answered = found.contains_key("messages") || found.contains_key("question");
    let end = answer
        .filter(|_| is_answered)
        .unwrap_or(prompt.messages.len());
    let Some(question) = prompt.messages[..end].iter_mut().rfind(is_question) else {
        return;
    };
    let context = format!("<context>\n{passages}\n</context>");
    match &mut question["content"] {
        Value::String(text) if !text.contains(&passages) => *text = format!("{context}\n\n{text}"),
        Value::Array(parts) => parts.insert(0, json!({"type": "text", "text": context})),
        _ => {}
    }
}

fn passages(context: &Value) -> Option<String> {
    let texts: Vec<String> = match &*decoded(context) {
        Value::Array(all) => all.iter().map(|it| as_text(it).into()).collect(),
        _ => vec![as_text(context).into()],
    };
    (!texts.is_empty()).then(|| texts.join("\n\n"))
}
