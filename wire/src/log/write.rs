//! Writes messages for a log.

use serde_json::{Value, json};

use crate::apis::chat::reasoning::logged_reasoning;
use crate::json::without_nulls;
use crate::{Block, Media, MediaKind, Message, Role, ToolCall, ToolResult};

/// Writes messages in Chat's form, which [`read_messages`](crate::read_messages) reads back.
///
/// Reasoning is left out unless an event kept it, and each tool result gets a message of its own.
pub fn write_messages(messages: &[Message]) -> Value {
    let mut written = Vec::with_capacity(messages.len());
    for message in messages {
        written.extend(message.tool_results().map(write_result));
        if message.role != Role::Tool {
            written.push(write_message(message));
        }
    }
    Value::Array(written)
}

fn write_message(message: &Message) -> Value {
    // `tool_calls` comes after all content, so a call that text follows stays among the parts.
    let said = |block: &Block| matches!(block, Block::Text(_) | Block::Media(_));
    let calls_inline = (message.content.iter())
        .skip_while(|block| !matches!(block, Block::ToolCall(_)))
        .any(said);
    let parts = message.content.iter().filter_map(|block| match block {
        Block::Text(text) => Some(text_part(text)),
        Block::Media(media) => Some(media_part(media)),
        Block::ToolCall(call) if calls_inline => Some(without_nulls(json!({
            "type": "tool_use",
            "id": call.id,
            "name": call.name,
            "input": call.arguments,
            "extra_content": call.extra,
        }))),
        _ => None,
    });
    let mut written = json!({"role": message.role.name()});
    written["content"] = content(parts.collect());
    if let Some(reasoning) = message.content.iter().find_map(logged_reasoning) {
        written["reasoning_content"] = reasoning.clone();
    }
    if !calls_inline && message.tool_calls().next().is_some() {
        written["tool_calls"] = message.tool_calls().map(call_value).collect();
    }
    written
}

fn write_result(result: &ToolResult) -> Value {
    let mut parts = vec![text_part(&result.text)];
    parts.extend(result.media.iter().map(media_part));
    let mut written = json!({"role": "tool", "tool_call_id": result.call_id});
    written["content"] = content(parts);
    if result.is_error {
        written["is_error"] = true.into();
    }
    written
}

fn content(mut parts: Vec<Value>) -> Value {
    match &mut parts[..] {
        [] => Value::Null,
        [only] if only["type"] == "text" => only["text"].take(),
        _ => Value::Array(parts),
    }
}

fn text_part(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn media_part(media: &Media) -> Value {
    let (kind, url_key) = match media.kind {
        MediaKind::Image => ("image_url", "url"),
        MediaKind::File => ("file", "file_data"),
    };
    let inner = json!({url_key: media.url, "filename": media.name, "detail": media.detail});
    json!({"type": kind, kind: without_nulls(inner)})
}

pub(crate) fn call_value(call: &ToolCall) -> Value {
    without_nulls(json!({
        "id": call.id,
        "type": "function",
        "function": {"name": call.name, "arguments": call.arguments},
        "extra_content": call.extra,
    }))
}
