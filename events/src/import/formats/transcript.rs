//! Records that hold a whole conversation, or a question and its answer.

use serde_json::{Value, json};

use super::parsed::Parsed;
use crate::fields::Fields;
use crate::import::mapping::Mapping;
use crate::import::node::Metadata;
use crate::import::paths::names;
use crate::import::shapes::{
    Output, Prompt, is_broken_json, is_request, message_of, model_name, pair_results,
};
use crate::import::value::{Found, as_text, closing_answer, decoded, hash, last_question, quotes};

const JSON_QUESTION: &str = "the question is JSON, and was taken as the user's own text; if it is a wrapper, give --map question=PATH";
const SECOND_ANSWER: &str = "the record's answer was left out, because its messages end in another";

pub(super) fn has_text(found: &Found) -> bool {
    let has = |field| found.contains_key(field);
    has("messages") || has("question") || (has("retrieved") && !has("answer"))
}

/// `is_event` means that the record is already an event, so its other fields are kept.
pub(super) fn read(
    record: Value,
    is_event: bool,
    found: &Found,
    mapping: &Mapping,
    mut metadata: Metadata,
    mut aliases: Vec<u64>,
) -> Parsed {
    let (mut prompt, output) = match conversation(found, mapping) {
        Ok(read) => read,
        Err(reason) => return Parsed::Unusable(reason),
    };
    pair_results(&mut prompt.messages);
    let named = prompt.model.as_deref().or(output.model.as_deref());
    metadata.model = metadata.model.or(named.map(|name| model_name(name).into()));
    if record["usage"].is_null() {
        metadata.input_tokens = metadata.input_tokens.or(output.tokens.0);
        metadata.output_tokens = metadata.output_tokens.or(output.tokens.1);
    }
    aliases.extend(metadata.id.as_deref().map(hash));
    // An id made from content uses the whole record. That keeps an existing event's id, and
    // separates rows that differ only in a column that is not imported.
    let id = (metadata.id.clone())
        .or_else(|| Some(crate::line::content_id(record.as_object()?.clone())));
    let mut event = record;
    // An event's own settings are kept as they were written.
    let own = event
        .as_object()
        .filter(|_| is_event)
        .map(|fields| Fields(fields).params());
    if let Some(Ok(own)) = &own {
        prompt.params.clone_from(own);
    }
    prompt.add_settings(&event);
    prompt
        .repairs
        .extend(output.doubt(&prompt).filter(|_| !mapping.maps("answer")));
    match own {
        None => event = json!({"usage": decoded(&event["usage"]), "params": prompt.params}),
        Some(Ok(_)) => event["params"] = prompt.params.into(),
        Some(Err(_)) => {}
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
        repairs: prompt.repairs,
        names_question: adds_question(found),
    }
}

fn field<'a>(found: &'a Found, name: &str) -> &'a Value {
    found.get(name).unwrap_or(&Value::Null)
}

/// A question is text, or the messages that were sent.
fn question(found: &Found) -> Result<Prompt, String> {
    found
        .get("question")
        .map_or_else(|| Ok(Prompt::default()), Prompt::of_question)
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

/// The whole conversation, and what the record's answer says about its call.
fn conversation(found: &Found, mapping: &Mapping) -> Result<(Prompt, Output), String> {
    let field = |name: &str| field(found, name);
    let history = decoded(field("messages"));
    if history.is_string() {
        return Err("`messages` is text, and not a JSON list of messages".into());
    }
    let mut prompt = Prompt::read(&history)?;
    let logged = field("question");
    let inner = decoded(logged);
    let is_json = inner.is_object() || inner.is_array() || is_broken_json(logged);
    let is_doubtful = is_json
        && !mapping.maps("question")
        && question(found)?.messages == [message_of("user", as_text(logged))];
    if is_doubtful && !logged.is_string() && !is_request(logged) {
        let names = names(logged);
        return Err(format!(
            "the question is not text or messages, but has {names}; say where it is with --map"
        ));
    }
    let is_asked = adds_question(found);
    if is_asked {
        let asked = question(found)?;
        // Several messages are a whole prompt, with its own history.
        if prompt.messages.is_empty() || asked.messages.len() > 1 {
            prompt = asked;
        } else {
            prompt.messages.extend(asked.messages);
            prompt.repairs.extend(asked.repairs);
        }
        prompt
            .repairs
            .extend(is_doubtful.then(|| JSON_QUESTION.into()));
    }
    let answer = match mapping.maps("answer") {
        true => Output::read(field("answer")),
        false => Output::of_own_layout(field("answer")),
    };
    let last = (prompt.messages.iter())
        .rfind(|message| message["role"] != "system" && message["role"] != "developer");
    let awaits_answer =
        last.is_some_and(|message| message["role"] == "user" || message["role"] == "tool");
    let said = answer
        .as_ref()
        .ok()
        .and_then(|answer| closing_answer(&answer.messages));
    let is_new = said.is_some() && said != closing_answer(&prompt.messages);
    let mut output = Output::default();
    if awaits_answer || (is_asked && is_new) {
        output = answer?;
        prompt.messages.append(&mut output.messages);
    } else if is_new {
        prompt.repairs.push(SECOND_ANSWER.into());
    }
    if let Some(response) = &output.repeated {
        prompt.add_repeated(response);
    }
    add_side_fields(&mut prompt, found);
    Ok((prompt, output))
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
    if found.get("context").is_some_and(is_broken_list) {
        prompt.repairs.push(
            "the context looks like a list that cannot be read, and was kept as one text".into(),
        );
    }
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

fn is_broken_list(context: &Value) -> bool {
    let opens_list = |text: &str| {
        text.strip_prefix('[')
            .is_some_and(|rest| rest.starts_with(['\'', '"', '‘', '’', '“', '”']))
    };
    decoded(context).as_str().is_some_and(opens_list)
}

fn passages(context: &Value) -> Option<String> {
    let texts: Vec<String> = match &*decoded(context) {
        Value::Array(all) => all.iter().map(|passage| as_text(passage).into()).collect(),
        _ => vec![as_text(context).into()],
    };
    (!texts.is_empty()).then(|| texts.join("\n\n"))
}
