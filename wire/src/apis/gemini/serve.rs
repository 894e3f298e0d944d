//! The server's side of this API.

use serde_json::{Value, json};

use super::parts::{PartWriter, SIGNATURE, read_parts};
use crate::apis::alternating::messages_of;
use crate::json::{as_text, items, to_bytes, without_nulls};
use crate::shape::{ShapeResult, each, field, object};
use crate::sse::{pieces, write_data};
use crate::{Api, ApiError, Block, Media, MediaKind, Message, Reply, Role, Stop, ToolResult};

pub(super) fn read_messages(body: &Value) -> ShapeResult<Vec<Message>> {
    let prompt = |content: &Value| {
        items(&content["parts"])
            .iter()
            .filter_map(read_prompt_part)
            .collect()
    };
    let mut messages: Vec<_> =
        messages_of(Role::System, prompt(&body["systemInstruction"])).collect();
    for content in field(body, "contents", |contents| each(contents, object))? {
        messages.extend(match content["role"].as_str() {
            Some("model") => messages_of(Role::Assistant, read_parts(items(&content["parts"]))),
            _ => messages_of(Role::User, prompt(content)),
        });
    }
    Ok(messages)
}

fn read_prompt_part(part: &Value) -> Option<Block> {
    if let Some(text) = part["text"].as_str() {
        return Some(Block::Text(text.into()));
    }
    if let Some(result) = part.get("functionResponse") {
        let (response, error) = (&result["response"], result["response"].get("error"));
        return Some(Block::ToolResult(ToolResult {
            call_id: as_text(&result["id"]).into(),
            text: as_text(error.or(response.get("output")).unwrap_or(response)).into(),
            media: Vec::new(),
            is_error: error.is_some(),
        }));
    }
    let file = part.get("inlineData").or(part.get("fileData"))?;
    let media_type = as_text(&file["mimeType"]);
    let url = match file["data"].as_str() {
        Some(data) => format!("data:{media_type};base64,{data}"),
        None => as_text(&file["fileUri"]).into(),
    };
    Some(Block::Media(Media {
        kind: if media_type.starts_with("image/") {
            MediaKind::Image
        } else {
            MediaKind::File
        },
        url: url.into(),
        name: None,
        detail: None,
    }))
}

pub(super) fn write_reply(reply: &Reply) -> Vec<u8> {
    to_bytes(&last_chunk(reply, parts(reply)), 1024)
}

pub(super) fn write_stream(reply: &Reply) -> Vec<u8> {
    let mut stream = Vec::new();
    let mut send = |part: &Value| {
        let candidate = json!({"content": {"role": "model", "parts": [part]}, "index": 0});
        write_data(&mut stream, &json!({"candidates": [candidate]}));
    };
    for part in parts(reply) {
        match part["text"]
            .as_str()
            .filter(|_| part.get(SIGNATURE).is_none())
        {
            Some(text) => pieces(text).for_each(|piece| {
                send(&without_nulls(
                    json!({"text": piece, "thought": part["thought"]}),
                ));
            }),
            None => send(&part),
        }
    }
    write_data(&mut stream, &last_chunk(reply, Vec::new()));
    stream
}

fn parts(reply: &Reply) -> Vec<Value> {
    let mut writer = PartWriter::default();
    for block in &reply.message.content {
        match block {
            Block::Text(text) => writer.text(text),
            Block::ToolCall(call) => {
                writer.call(
                    call,
                    Some(&*call.id).filter(|id| !id.is_empty()),
                    &call.name,
                );
            }
            Block::Reasoning(own) if own.api == Api::Gemini => writer.reasoning(&own.raw),
            _ => {}
        }
    }
    writer.parts
}

fn last_chunk(reply: &Reply, parts: Vec<Value>) -> Value {
    let reason = match reply.stop {
        Stop::End | Stop::ToolCalls | Stop::Paused => "STOP",
        Stop::CutOff => "MAX_TOKENS",
        Stop::Refusal => "SAFETY",
    };
    let usage = reply.usage.map(|usage| {
        json!({
            "promptTokenCount": usage.total_input(),
            "cachedContentTokenCount": usage.cache_read,
            "candidatesTokenCount": usage.output,
            "totalTokenCount": usage.total_input().saturating_add(usage.output),
        })
    });
    let content = json!({"role": "model", "parts": parts});
    without_nulls(json!({
        "candidates": [{"content": content, "finishReason": reason, "index": 0}],
        "usageMetadata": usage,
        "modelVersion": reply.model,
    }))
}

pub(super) fn write_error(error: &ApiError) -> Value {
    let code = error
        .code
        .as_ref()
        .and_then(|code| code.parse::<u16>().ok());
    let status = error.kind.as_deref().unwrap_or("INTERNAL");
    json!({"error": {"code": code.unwrap_or(500), "message": error.message, "status": status}})
}
