//! The server's side of this API.

use serde_json::{Value, json};

use super::reasoning::reasoning_fields;
use crate::json::to_bytes;
use crate::log::call_value;
use crate::sse::{pieces, write_data};
use crate::{Api, Reply, Stop, Usage};

pub(crate) fn write_reply(reply: &Reply) -> Vec<u8> {
    let mut message = opening(reply);
    let (key, text) = words(reply);
    if !text.is_empty() {
        message[key] = text.into();
    }
    if reply.message.tool_calls().next().is_some() {
        message["tool_calls"] = reply.message.tool_calls().map(call_value).collect();
    }
    let mut body = envelope(reply, "chat.completion", reply.usage);
    body["choices"] = choices("message", message, Some(finish_reason(reply)));
    to_bytes(&body, 1024)
}

pub(crate) fn write_stream(reply: &Reply) -> Vec<u8> {
    const CHUNK: &str = "chat.completion.chunk";
    let mut stream = Vec::new();
    let mut chunk = envelope(reply, CHUNK, None);
    let mut send = |delta: Value, finish_reason| {
        chunk["choices"] = choices("delta", delta, finish_reason);
        write_data(&mut stream, &chunk);
    };
    send(opening(reply), None);
    let (key, text) = words(reply);
    for piece in pieces(&text) {
        send(json!({key: piece}), None);
    }
    for (index, call) in reply.message.tool_calls().enumerate() {
        let mut start = call_value(call);
        start["index"] = index.into();
        start["function"]["arguments"] = "".into();
        send(json!({"tool_calls": [start]}), None);
        for piece in pieces(&call.arguments) {
            let piece = json!({"index": index, "function": {"arguments": piece}});
            send(json!({"tool_calls": [piece]}), None);
        }
    }
    send(json!({}), Some(finish_reason(reply)));
    if reply.usage.is_some() {
        write_data(&mut stream, &envelope(reply, CHUNK, reply.usage));
    }
    stream.extend_from_slice(b"data: [DONE]\n\n");
    stream
}

/// The message before its text and calls.
fn opening(reply: &Reply) -> Value {
    let mut message = json!({"role": "assistant", "content": null, "refusal": null});
    for (key, value) in reply.reasoning(Api::OpenAiChat).flat_map(reasoning_fields) {
        message[key] = value.clone();
    }
    message
}

/// The reply's text, and the field it goes in.
fn words(reply: &Reply) -> (&'static str, String) {
    let text = reply.message.text();
    if reply.stop == Stop::Refusal {
        return ("refusal", text.to_string());
    }
    let thinking = reply.reasoning(Api::OpenAiChat).filter_map(Value::as_str);
    ("content", thinking.chain([&*text]).collect())
}

fn finish_reason(reply: &Reply) -> &'static str {
    match reply.stop {
        Stop::Refusal if reply.message.text().is_empty() => "content_filter",
        Stop::End | Stop::Refusal => "stop",
        Stop::ToolCalls => "tool_calls",
        // Chat cannot pause, and a paused turn is unfinished.
        Stop::CutOff | Stop::Paused => "length",
    }
}

fn choices(key: &str, message: Value, finish_reason: Option<&str>) -> Value {
    let mut choice = json!({"index": 0, key: null, "finish_reason": finish_reason});
    choice[key] = message;
    Value::Array(vec![choice])
}

fn envelope(reply: &Reply, object: &str, usage: Option<Usage>) -> Value {
    json!({
        "id": "chatcmpl-reenact",
        "object": object,
        "created": 0,
        "model": reply.model.as_deref().unwrap_or_default(),
        "choices": [],
        "usage": usage.map(|usage| json!({
            "prompt_tokens": usage.total_input(),
            "completion_tokens": usage.output,
            "total_tokens": usage.total_input().saturating_add(usage.output),
            "prompt_tokens_details": {
                "cached_tokens": usage.cache_read,
                "cache_write_tokens": usage.cache_write,
            },
        })),
    })
}
