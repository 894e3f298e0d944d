//! A reply that was logged as its stream, whether as text or as a list of events.

use std::collections::BTreeMap;

use reenact_wire::{Api, ReplyError, StreamReader};
use serde_json::{Value, json};

use super::part::join_texts;
use crate::canonical_json;
use crate::import::value::{field, items};

pub(in crate::import) const FAILED: &str = "the call failed, so there is no answer";
const CUT_SHORT: &str = "the logged stream ends before the reply does";

/// A server's error can quote the request, so its text is left out.
pub(super) fn reply_problem(error: ReplyError) -> String {
    match error {
        ReplyError::Api(_) => FAILED.into(),
        ReplyError::Malformed(problem) => format!("the response cannot be read: {problem}"),
    }
}

pub(super) fn is_text(text: &str) -> bool {
    let is_data = |line: &str| line.starts_with("data:") && line[5..].trim().starts_with('{');
    let start = text.trim_start();
    ["data:", "event:", ":"]
        .iter()
        .any(|prefix| start.starts_with(prefix))
        && start.lines().any(is_data)
}

/// The whole response that a stream of server-sent events makes.
pub(super) fn from_text(stream: &str) -> Result<Value, String> {
    let data = stream.lines().filter_map(|line| line.strip_prefix("data:"));
    let mut events = data
        .filter_map(|data| serde_json::from_str::<Value>(data).ok())
        .peekable();
    match events.peek() {
        Some(opening) if opening["candidates"].is_array() => gemini(&events.collect::<Vec<_>>()),
        opening => assemble(opening.and_then(api).unwrap_or(Api::OpenAiChat), stream),
    }
}

/// The whole response that a list makes, if it is a stream's events.
pub(super) fn from_events(events: &[Value]) -> Option<Result<Value, String>> {
    let opening = events.first()?;
    if let Some(api) = api(opening) {
        let mut stream: String = events
            .iter()
            .map(|event| format!("data: {}\n\n", whole_numbers(event)))
            .collect();
        if events
            .iter()
            .any(|event| event["choices"][0]["finish_reason"].is_string())
        {
            stream.push_str("data: [DONE]\n\n");
        }
        Some(assemble(api, &stream))
    } else if opening["candidates"][0]["content"]["parts"].is_array() {
        Some(gemini(events))
    } else if opening["messageStart"].is_object() {
        Some(converse(events))
    } else {
        (opening["done"].is_boolean() && opening["message"].is_object()).then(|| ollama(events))
    }
}

/// An event as JSON, without the points that a data frame adds to its indexes and counts.
fn whole_numbers(event: &Value) -> String {
    canonical_json(event).unwrap_or_else(|| event.to_string())
}

fn api(opening: &Value) -> Option<Api> {
    match opening["type"].as_str() {
        Some(kind) if kind.starts_with("response.") => Some(Api::OpenAiResponses),
        Some("message_start" | "ping") => Some(Api::Anthropic),
        _ if opening["type"] == "error" && opening["error"].is_object() => Some(Api::Anthropic),
        _ => (opening["choices"][0]["delta"].is_object()
            || opening["object"] == "chat.completion.chunk")
            .then_some(Api::OpenAiChat),
    }
}

fn assemble(api: Api, stream: &str) -> Result<Value, String> {
    let mut reader = StreamReader::new(api);
    reader.feed(stream.as_bytes());
    serde_json::from_slice(&reader.finish().map_err(reply_problem)?).map_err(|_| FAILED.into())
}

fn append(text: &mut Value, more: &Value) {
    match (&mut *text, more) {
        (Value::String(text), Value::String(more)) => text.push_str(more),
        (Value::Null, _) => *text = more.clone(),
        _ => {}
    }
}

fn gemini(chunks: &[Value]) -> Result<Value, String> {
    let logged = chunks
        .iter()
        .flat_map(|chunk| items(&chunk["candidates"][0]["content"]["parts"]));
    let parts = join_texts(logged.filter(|part| part["thought"] != true).cloned());
    if chunks
        .iter()
        .all(|chunk| field(&chunk["candidates"][0], &["finish_reason"]).is_null())
    {
        return Err(CUT_SHORT.into());
    }
    let latest = |name| {
        chunks
            .iter()
            .map(|chunk| field(chunk, &[name]))
            .rfind(|value| !value.is_null())
    };
    Ok(json!({
        "candidates": [{"content": {"role": "model", "parts": parts}}],
        "usage_metadata": latest("usage_metadata"),
        "model_version": latest("model_version"),
        "automatic_function_calling_history": latest("automatic_function_calling_history"),
        "response_id": latest("response_id"),
    }))
}

fn converse(events: &[Value]) -> Result<Value, String> {
    let mut blocks: BTreeMap<Option<u64>, Value> = BTreeMap::new();
    for event in events {
        let piece = field(event, &["content_block_start", "content_block_delta"]);
        let index = piece["contentBlockIndex"].as_u64();
        let (start, delta) = (&piece["start"]["toolUse"], &piece["delta"]);
        if start.is_object() {
            blocks.insert(index, json!({"toolUse": start}));
        } else if delta["toolUse"].is_object() {
            append(
                &mut blocks.entry(index).or_default()["toolUse"]["input"],
                &delta["toolUse"]["input"],
            );
        } else if delta["text"].is_string() {
            append(
                &mut blocks.entry(index).or_default()["text"],
                &delta["text"],
            );
        }
    }
    let find = |key| events.iter().find_map(|event| event.get(key));
    let metadata = find("metadata").unwrap_or(&Value::Null);
    Ok(json!({
        "output": {"message": {"role": "assistant", "content": join_texts(blocks.into_values())}},
        "stopReason": find("messageStop").ok_or(CUT_SHORT)?["stopReason"],
        "usage": metadata["usage"],
        "metrics": metadata["metrics"],
    }))
}

fn ollama(chunks: &[Value]) -> Result<Value, String> {
    let mut whole = chunks
        .last()
        .filter(|last| last["done"] == true)
        .ok_or(CUT_SHORT)?
        .clone();
    let pieces = || chunks.iter().map(|chunk| &chunk["message"]);
    let content: String = pieces()
        .filter_map(|piece| piece["content"].as_str())
        .collect();
    let calls: Vec<&Value> = pieces()
        .flat_map(|piece| items(&piece["tool_calls"]))
        .collect();
    whole["message"] = json!({"role": "assistant", "content": content, "tool_calls": calls});
    Ok(whole)
}
