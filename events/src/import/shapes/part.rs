//! One part of a message's content.

use serde_json::{Value, json};

use crate::import::value::{as_text, decoded, field, items, only_field};

pub(super) enum Part {
    Block(Value),
    /// A tool's result, as a message of its own.
    Result(Value),
    /// Reasoning, or a marker that the model does not read.
    Omitted,
}

const CALL_ID: &[&str] = &["tool_call_id", "tool_use_id", "call_id", "id"];
const MEDIA_TYPE: &[&str] = &["mime_type", "media_type"];
/// Gemini, Converse and Haystack name a part's kind by its key.
const CALL_KEYS: &[&str] = &["function_call", "tool_use", "tool_call"];
const RESULT_KEYS: &[&str] = &["function_response", "tool_result", "tool_call_result"];

/// Whether a value can only be a part, and not a record in a structured answer.
pub(in crate::import) fn is_part(value: &Value) -> bool {
    let has = |names: &[&str]| !field(value, names).is_null();
    match value["type"].as_str() {
        Some("text" | "input_text" | "output_text") => has(&["text", "content"]),
        Some("tool_use" | "server_tool_use" | "tool_call") => has(&["name"]),
        Some("function") => has(&["id"]) && value["function"].is_object(),
        Some("image" | "image_url" | "document") => has(&["source", "image", "image_url"]),
        Some("thinking" | "redacted_thinking" | "reasoning" | "tool-call") => true,
        Some(_) => is_result(value),
        None if has(&["role"]) => false,
        None => {
            field(value, CALL_KEYS).is_object()
                || is_result(value)
                || (has(&["tool_call_id"]) && has(&["tool_name"]))
        }
    }
}

pub(super) fn is_result(value: &Value) -> bool {
    match value["type"].as_str() {
        Some(kind) => matches!(kind, "tool_result" | "tool-result" | "tool_call_response"),
        None => field(value, RESULT_KEYS).is_object() || value["origin"]["tool_name"].is_string(),
    }
}

pub(super) fn read(part: &Value) -> Part {
    let Some(kind) = part["type"].as_str() else {
        return untyped(part);
    };
    let address = field(
        part,
        &[
            "image", "document", "data", "base64", "uri", "url", "content",
        ],
    );
    Part::Block(match kind {
        "reasoning" | "reasoning_content" | "step-start" | "source" => return Part::Omitted,
        "tool-result" | "tool_call_response" => return result(part),
        "text" if part["text"].is_null() => text(&part["content"]),
        "tool-call" | "tool_call" | "function_call" | "function" => call(part),
        "blob" | "uri" => media(part["modality"].as_str(), field(part, MEDIA_TYPE), address),
        "image" | "file" | "document" if address.is_string() && part["url"].is_null() => {
            media(Some(kind), field(part, MEDIA_TYPE), address)
        }
        _ => part.clone(),
    })
}

fn untyped(part: &Value) -> Part {
    let inner = |names: &[&str]| Some(field(part, names)).filter(|inner| !inner.is_null());
    let unread = ["reasoning_content", "cache_point"];
    if part["thought"] == true || inner(&unread).is_some() {
        return Part::Omitted;
    }
    if is_result(part) {
        return result(inner(RESULT_KEYS).unwrap_or(part));
    }
    if let Some(guarded) = inner(&["guard_content"]) {
        return untyped(
            Some(&guarded["text"])
                .filter(|inner| inner.is_object())
                .unwrap_or(guarded),
        );
    }
    Part::Block(if let Some(logged) = inner(CALL_KEYS) {
        call(logged)
    } else if inner(&["tool_name"]).is_some() {
        call(part)
    } else if let Some(words) = inner(&["text", "content", "json"]) {
        text(words)
    } else if let Some(cited) = inner(&["citations_content"]) {
        let pieces = items(&cited["content"]).iter();
        text(
            &pieces
                .filter_map(|piece| piece["text"].as_str())
                .collect::<String>()
                .into(),
        )
    } else if let Some(file) = inner(&["inline_data", "file_data"]) {
        media(
            None,
            field(file, MEDIA_TYPE),
            field(file, &["data", "file_uri"]),
        )
    } else if let Some(file) = inner(&["image", "document"]) {
        let group = if part["image"].is_null() {
            "application"
        } else {
            "image"
        };
        let media_type = format!("{group}/{}", as_text(&file["format"]));
        media(None, &media_type.into(), &file["source"]["bytes"])
    } else if only_field(part, &["thought_signature"]).is_some() {
        return Part::Omitted;
    } else {
        part.clone()
    })
}

pub(super) fn is_cited(part: &Value) -> bool {
    field(part, &["citations_content"]).is_object()
}

/// Joins each run of parts that are pieces of one text.
pub(super) fn join_texts(parts: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let mut joined: Vec<Value> = Vec::new();
    for part in parts {
        match (
            joined.last_mut().and_then(|last| last.get_mut("text")),
            part["text"].as_str(),
        ) {
            (Some(Value::String(text)), Some(more)) => text.push_str(more),
            _ => joined.push(part),
        }
    }
    joined
}

fn text(words: &Value) -> Value {
    json!({"type": "text", "text": (!words.is_null()).then(|| as_text(words))})
}

/// A call in any spelling, as a block.
pub(super) fn call(logged: &Value) -> Value {
    let function = Some(&logged["function"])
        .filter(|inner| inner.is_object())
        .unwrap_or(logged);
    json!({
        "type": "tool_use",
        "id": field(logged, CALL_ID),
        "name": field(function, &["name", "tool_name", "function"]),
        "input": field(function, &["arguments", "args", "input"]),
    })
}

fn result(logged: &Value) -> Part {
    let output = field(logged, &["response", "result", "output", "content"]);
    let is_error = logged["status"] == "error"
        || field(logged, &["is_error", "error"]) == true
        || output["type"]
            .as_str()
            .is_some_and(|kind| kind.starts_with("error-"));
    let content = match logged["content"].is_array() {
        true => blocks(output),
        false => result_content(output),
    };
    let call = logged.get("origin").unwrap_or(logged);
    Part::Result(json!({
        "role": "tool",
        "tool_call_id": field(call, CALL_ID),
        "name": field(call, &["name", "tool_name"]),
        "content": content,
        "is_error": is_error,
    }))
}

/// What a tool returned, without the wrapper that an API makes it put around that.
fn result_content(output: &Value) -> Value {
    let wrapper = decoded(output);
    match wrapper["type"].as_str() {
        Some("text" | "json" | "error-text" | "error-json") if wrapper.get("value").is_some() => {
            wrapper["value"].clone()
        }
        Some("content") if wrapper["value"].is_array() => blocks(&wrapper["value"]),
        Some("function_result") => wrapper["result"].clone(),
        _ => (only_field(output, &["result", "output", "content"])
            .filter(|inner| inner.is_string()))
        .unwrap_or(output)
        .clone(),
    }
}

fn blocks(parts: &Value) -> Value {
    let block = |part| match read(part) {
        Part::Block(block) => Some(block),
        Part::Result(_) | Part::Omitted => None,
    };
    items(parts).iter().filter_map(block).collect()
}

/// An image or a file, from its address or its content in base64.
fn media(kind: Option<&str>, media_type: &Value, address: &Value) -> Value {
    let media_type = media_type.as_str();
    let url = match (address.as_str(), media_type) {
        (Some(data), Some(media_type)) if !data.contains(':') => {
            json!(format!("data:{media_type};base64,{data}"))
        }
        _ => address.clone(),
    };
    match media_type.and_then(|name| name.split('/').next()).or(kind) {
        Some("image") => json!({"type": "image_url", "image_url": {"url": url}}),
        Some("audio" | "video") => json!({"type": "audio"}),
        _ => json!({"type": "file", "file": {"file_data": url}}),
    }
}
