//! The server's side of this API.

use serde_json::{Value, json};

use super::reasoning::phase_of;
use crate::json::{as_text, to_bytes, without_nulls};
use crate::sse::{pieces, write_event};
use crate::{Api, Block, Reply, Stop};

pub(crate) fn write_reply(reply: &Reply) -> Vec<u8> {
    to_bytes(&response(reply), 1024)
}

pub(crate) fn write_stream(reply: &Reply) -> Vec<u8> {
    let whole = response(reply);
    let mut events = Events::default();
    events.send("created", json!({"response": opening(reply)}));
    for (index, item) in whole["output"].as_array().into_iter().flatten().enumerate() {
        events.send_item(index, item);
    }
    events.send(&as_text(&whole["status"]), json!({"response": whole}));
    events.stream
}

#[derive(Default)]
struct Events {
    stream: Vec<u8>,
    count: u64,
}

impl Events {
    fn send(&mut self, name: &str, mut event: Value) {
        event["type"] = format!("response.{name}").into();
        event["sequence_number"] = self.count.into();
        self.count += 1;
        write_event(&mut self.stream, &event);
    }

    fn send_item(&mut self, index: usize, item: &Value) {
        let mut start = item.clone();
        let kind = item["type"].as_str();
        match kind {
            Some("message") => start["content"] = json!([]),
            Some("function_call") => start["arguments"] = json!(""),
            _ => {}
        }
        self.send(
            "output_item.added",
            json!({"output_index": index, "item": start}),
        );
        let place = json!({"item_id": item["id"], "output_index": index});
        match kind {
            Some("message") => self.send_part(place, &item["content"][0]),
            Some("function_call") => {
                self.send_text("function_call_arguments", &place, "arguments", item);
            }
            _ => {}
        }
        self.send(
            "output_item.done",
            json!({"output_index": index, "item": item}),
        );
    }

    fn send_part(&mut self, place: Value, part: &Value) {
        let place = with(&place, "content_index", json!(0));
        let (name, key, text_place) = match part["type"].as_str() {
            Some("refusal") => ("refusal", "refusal", place.clone()),
            _ => ("output_text", "text", with(&place, "logprobs", json!([]))),
        };
        let start = with(part, key, json!(""));
        self.send("content_part.added", with(&place, "part", start));
        self.send_text(name, &text_place, key, part);
        self.send("content_part.done", with(&place, "part", part.clone()));
    }

    /// Sends `holder[key]` in pieces, and then whole.
    fn send_text(&mut self, name: &str, place: &Value, key: &str, holder: &Value) {
        for piece in pieces(&as_text(&holder[key])) {
            self.send(&format!("{name}.delta"), with(place, "delta", piece.into()));
        }
        self.send(
            &format!("{name}.done"),
            with(place, key, holder[key].clone()),
        );
    }
}

fn with(object: &Value, key: &str, value: Value) -> Value {
    let mut object = object.clone();
    object[key] = value;
    object
}

/// The response before it has any output.
fn opening(reply: &Reply) -> Value {
    json!({
        "id": "resp_reenact",
        "object": "response",
        "created_at": 0,
        "model": reply.model.as_deref().unwrap_or_default(),
        "status": "in_progress",
        "error": null,
        "incomplete_details": null,
        "output": [],
        "parallel_tool_calls": true,
        "tool_choice": "auto",
        "tools": [],
        "usage": null,
    })
}

fn response(reply: &Reply) -> Value {
    let mut response = opening(reply);
    let incomplete = match reply.stop {
        Stop::CutOff | Stop::Paused => Some("max_output_tokens"),
        Stop::Refusal if reply.message.text().is_empty() => Some("content_filter"),
        Stop::End | Stop::ToolCalls | Stop::Refusal => None,
    };
    response["status"] = incomplete.map_or("completed", |_| "incomplete").into();
    response["incomplete_details"] = incomplete.map(|reason| json!({"reason": reason})).into();
    response["output"] = output(reply).into();
    if let Some(usage) = reply.usage {
        response["usage"] = json!({
            "input_tokens": usage.total_input(),
            "input_tokens_details": {
                "cached_tokens": usage.cache_read,
                "cache_write_tokens": usage.cache_write,
            },
            "output_tokens": usage.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": usage.total_input().saturating_add(usage.output),
        });
    }
    response
}

fn output(reply: &Reply) -> Vec<Value> {
    let mut phase = None;
    let mut items = Vec::new();
    for (index, block) in reply.message.content.iter().enumerate() {
        match block {
            Block::Text(text) => items.push(without_nulls(json!({
                "type": "message",
                "id": format!("msg_{index}"),
                "role": "assistant",
                "status": "completed",
                "phase": phase.take(),
                "content": [match reply.stop {
                    Stop::Refusal => json!({"type": "refusal", "refusal": text}),
                    _ => json!({"type": "output_text", "text": text, "annotations": []}),
                }],
            }))),
            Block::ToolCall(call) => items.push(json!({
                "type": "function_call",
                "id": format!("fc_{index}"),
                "call_id": call.id,
                "name": call.name,
                "arguments": call.arguments,
                "status": "completed",
            })),
            Block::Reasoning(reasoning)
                if reasoning.api == Api::OpenAiResponses && reasoning.raw.is_object() =>
            {
                phase = phase_of(&reasoning.raw);
                items.extend(phase.is_none().then(|| reasoning.raw.clone()));
            }
            _ => {}
        }
    }
    items
}
