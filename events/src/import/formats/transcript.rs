//! Records that hold a whole conversation, or a question and its answer.

use serde_json::{Value, json};

use super::parsed::Parsed;
use crate::import::chat::{Output, Prompt, is_message, message_of};
use crate::import::node::Metadata;
use crate::import::value::{
    Found, as_text, closing_answer, decoded, hash, items, last_question, quotes,
};

pub(super) fn has_text(found: &Found) -> bool {
    let has = |field| found.contains_key(field);
    has("messages") || has("question") || (has("retrieved") && !has("answer"))
}

/// `is_event` means that the record is already an event, so its other fields are kept.
pub(super) fn read(
    record: Value,
    is_event: bool,
    found: &Found,
    metadata: &Metadata,
    mut aliases: Vec<u64>,
) -> Parsed {
    let mut prompt = match conversation(found) {
        Ok(prompt) => prompt,
        Err(reason) => return Parsed::Unusable(reason),
    };
    aliases.extend(metadata.id.as_deref().map(hash));
    // An id made from content uses the whole record. That keeps an existing event's id, and
    // separates rows that differ only in a column that is not imported.
    let id = (metadata.id.clone())
        .or_else(|| Some(crate::line::content_id(record.as_object()?.clone())));
    let mut event = record;
    if !is_event {
        prompt.add_settings(&event);
        event = json!({"usage": decoded(&event["usage"]), "params": prompt.params});
    }
    metadata.write(&mut event);
    event["id"] = json!(id);
    event["system"] = Value::Null;
    event["messages"] = prompt.messages.into();
    if !prompt.tools.is_empty() {
        event["tools"] = prompt.tools.into();
    }
    Parsed::Transcript {
        event,
        aliases,
        has_own_id: metadata.id.is_some(),
        names_question: adds_question(found),
    }
}

fn field<'a>(found: &'a Found, name: &str) -> &'a Value {
    found.get(name).unwrap_or(&Value::Null)
}

/// A question is text, or the messages that were sent.
fn question(found: &Found) -> Result<Prompt, String> {
    let mut prompt = Prompt::default();
    if let Some(question) = found.get("question") {
        let inner = decoded(question);
        if inner["messages"].is_array() || items(&inner).first().is_some_and(is_message) {
            return Prompt::read(&inner);
        }
        prompt.messages.push(message_of("user", as_text(question)));
    }
    Ok(prompt)
}

/// Whether the record's messages are only the history before its question.
pub(super) fn adds_question(found: &Found) -> bool {
    if !found.contains_key("question") {
        return false;
    }
    let (Ok(history), Ok(asked)) = (Prompt::read(field(found, "messages")), question(found)) else {
        return true;
    };
    let texts = last_question(&history.messages).zip(last_question(&asked.messages));
    // The message that was sent may hold the question inside a template.
    let is_asked = texts.is_some_and(|(sent, question)| quotes(&sent, &question));
    let answer = Output::read(field(found, "answer")).ok();
    let answers = closing_answer(&history.messages)
        .zip(answer.and_then(|output| closing_answer(&output.messages)));
    !is_asked || answers.is_some_and(|(logged, answer)| logged != answer)
}

fn conversation(found: &Found) -> Result<Prompt, String> {
    let field = |name: &str| field(found, name);
    let history = decoded(field("messages"));
    if history.is_string() {
        return Err("`messages` is text, and not a JSON list of messages".into());
    }
    let mut prompt = Prompt::read(&history)?;
    let speaker = |prompt: &Prompt| {
        prompt
            .messages
            .last()
            .map(|message| message["role"].clone())
    };
    let awaits_answer =
        |prompt: &Prompt| speaker(prompt).is_some_and(|role| role == "user" || role == "tool");
    if adds_question(found) {
        let asked = question(found)?;
        // Several messages are a whole prompt, with its own history.
        if prompt.messages.is_empty() || asked.messages.len() > 1 {
            prompt = asked;
        } else {
            prompt.messages.extend(asked.messages);
        }
    }
    if awaits_answer(&prompt) {
        prompt
            .messages
            .extend(Output::read(field("answer"))?.messages);
    }
    add_side_fields(&mut prompt, found);
    Ok(prompt)
}

/// Adds the system prompt, tools and retrieved text that a record keeps beside its messages.
pub(super) fn add_side_fields(prompt: &mut Prompt, found: &Found) {
    if let Some(tools) = found.get("tools") {
        prompt.add_tools(tools);
    }
    if let Some(system) = found.get("system") {
        prompt.prepend_system(system);
    }
    let Some(passages) = found.get("context").and_then(passages) else {
        return;
    };
    let is_question = |message: &&mut Value| {
        message["role"] == "user" && message["content"][0]["type"] != "tool_result"
    };
    let Some(question) = prompt.messages.iter_mut().rfind(is_question) else {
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
        Value::Array(all) => all.iter().map(|passage| as_text(passage).into()).collect(),
        _ => vec![as_text(context).into()],
    };
    (!texts.is_empty()).then(|| texts.join("\n\n"))
}
