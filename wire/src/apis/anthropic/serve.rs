//! The server's side of this API.

use serde_json::{Map, Value, json};

use super::blocks::{Input, ReplyBlock, ReplyBody};
use crate::json::{as_text, to_bytes, without_nulls};
use crate::sse::{pieces, write_event};
use crate::{Api, ApiError, Block, PromptCache, Reply, Stop, Usage};

pub(crate) fn read_prompt_cache(body: &Value) -> PromptCache {
    let is_marked = |item: &Value| !item["cache_control"].is_null();
    let has_mark = |items: &Value| {
        items
            .as_array()
            .is_some_and(|items| items.iter().any(is_marked))
    };
    let mut messages = body["messages"].as_array().into_iter().flatten();
    if is_marked(body) || messages.any(|message| has_mark(&message["content"])) {
        PromptCache::Conversation
    } else if has_mark(&body["system"]) || has_mark(&body["tools"]) {
        PromptCache::Prefix
    } else {
        PromptCache::Off
    }
}

pub(crate) fn write_reply(reply: &Reply) -> Vec<u8> {
    let body = ReplyBody {
        fields: envelope(reply, Some(stop_reason(reply)), reply.usage),
        content: blocks(reply).collect(),
    };
    to_bytes(&body, 1024)
}

pub(crate) fn write_stream(reply: &Reply) -> Vec<u8> {
    let mut stream = Vec::new();
    let mut send = |event: Value| write_event(&mut stream, &event);
    let so_far = reply.usage.map(|usage| Usage { output: 0, ..usage });
    let mut message = envelope(reply, None, so_far);
    message.insert("content".into(), json!([]));
    send(json!({"type": "message_start", "message": message}));
    for (index, block) in blocks(reply).enumerate() {
        let (start, deltas) = split_block(block);
        send(json!({"type": "content_block_start", "index": index, "content_block": start}));
        for delta in deltas {
            send(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        }
        send(json!({"type": "content_block_stop", "index": index}));
    }
    send(without_nulls(json!({
        "type": "message_delta",
        "delta": {"stop_reason": stop_reason(reply), "stop_sequence": null},
        "usage": reply.usage.map(|usage| json!({"output_tokens": usage.output})),
    })));
    send(json!({"type": "message_stop"}));
    stream
}

/// A block as it starts, and the deltas that fill it.
fn split_block(ReplyBlock { mut fields, input }: ReplyBlock) -> (Map<String, Value>, Vec<Value>) {
    let mut deltas = Vec::new();
    for key in ["text", "thinking", "signature"] {
        if let Some(value) = fields.get_mut(key) {
            let whole = std::mem::replace(value, json!(""));
            let delta = |piece: &str| json!({"type": format!("{key}_delta"), key: piece});
            match key {
                "signature" => deltas.push(delta(&as_text(&whole))),
                _ => deltas.extend(pieces(&as_text(&whole)).map(delta)),
            }
        }
    }
    if let Some(input) = input {
        fields.insert("input".into(), json!({}));
        let delta = |piece: &str| json!({"type": "input_json_delta", "partial_json": piece});
        deltas.extend(pieces(&String::from_utf8_lossy(&to_bytes(&input, 0))).map(delta));
    }
    (fields, deltas)
}

fn blocks(reply: &Reply) -> impl Iterator<Item = ReplyBlock<'_>> {
    reply.message.content.iter().filter_map(|block| {
        let (fields, input) = match block {
            Block::Text(text) => (json!({"type": "text", "text": text}), None),
            Block::ToolCall(call) => (
                json!({"type": "tool_use", "id": call.id, "name": call.name}),
                Some(Input::new(&call.arguments)),
            ),
            Block::Reasoning(reasoning) if reasoning.api == Api::Anthropic => {
                (reasoning.raw.clone(), None)
            }
            _ => return None,
        };
        match fields {
            Value::Object(fields) => Some(ReplyBlock { fields, input }),
            _ => None,
        }
    })
}

fn envelope(reply: &Reply, stop_reason: Option<&str>, usage: Option<Usage>) -> Map<String, Value> {
    let usage = usage.map(|usage| {
        json!({
            "input_tokens": usage.input,
            "cache_creation_input_tokens": usage.cache_write,
            "cache_read_input_tokens": usage.cache_read,
            "output_tokens": usage.output,
        })
    });
    let fields = [
        ("id", json!("msg_reenact")),
        ("type", json!("message")),
        ("role", json!("assistant")),
        ("model", json!(reply.model.as_deref().unwrap_or_default())),
        ("stop_reason", json!(stop_reason)),
        ("stop_sequence", Value::Null),
        ("usage", json!(usage)),
    ];
    Map::from_iter(fields.map(|(key, value)| (key.into(), value)))
}

fn stop_reason(reply: &Reply) -> &'static str {
    match reply.stop {
        Stop::End => "end_turn",
        Stop::ToolCalls => "tool_use",
        Stop::CutOff => "max_tokens",
        Stop::Refusal => "refusal",
        Stop::Paused => "pause_turn",
    }
}

pub(super) fn write_error(error: &ApiError) -> Value {
    json!({
        "type": "error",
        "error": without_nulls(json!({
            "type": error.kind.as_deref().unwrap_or("api_error"),
            "message": error.message,
            "details": error.code.as_ref().map(|code| json!({"error_code": code})),
        })),
        "request_id": null,
    })
}
