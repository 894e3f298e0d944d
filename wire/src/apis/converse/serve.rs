//! The server's side of this API.

use serde_json::{Value, json};

use super::blocks::{NO_CALLS, PLACEHOLDER_TOOL, call_block, read_block, read_prompt_block};
use super::settings::{INFERENCE, MODELS_OWN, NAMES};
use crate::apis::alternating::messages_of;
use crate::json::{items, take_object, to_bytes, without_nulls};
use crate::shape::{ShapeResult, each, field, object};
use crate::{Api, ApiError, Block, Message, PromptCache, Reply, Role, Stop};

pub(super) fn read_messages(body: &Value) -> ShapeResult<Vec<Message>> {
    let prompt = |blocks: &Value| {
        let said = items(blocks)
            .iter()
            .filter(|block| block["text"] != NO_CALLS);
        said.filter_map(read_prompt_block).collect()
    };
    let mut messages: Vec<_> = messages_of(Role::System, prompt(&body["system"])).collect();
    for message in field(body, "messages", |messages| each(messages, object))? {
        let content = &message["content"];
        messages.extend(match message["role"].as_str() {
            Some("assistant") => messages_of(
                Role::Assistant,
                items(content).iter().filter_map(read_block).collect(),
            ),
            _ => messages_of(Role::User, prompt(content)),
        });
    }
    Ok(messages)
}

/// A body's tools and settings, in their usual spellings.
pub(super) fn flatten(body: &Value) -> Value {
    let mut flat = body
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| {
            !matches!(
                key.as_str(),
                "messages" | "system" | "toolConfig" | "outputConfig"
            )
        })
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    let (mut inference, models_own) = (
        take_object(&mut flat, INFERENCE),
        take_object(&mut flat, MODELS_OWN),
    );
    for (usual, own) in NAMES {
        flat.extend(
            inference
                .shift_remove(own)
                .map(|value| (usual.into(), value)),
        );
    }
    let (config, output) = (&body["toolConfig"], &body["outputConfig"]);
    let schema = output["textFormat"]["structure"]["jsonSchema"]["schema"].as_str();
    let schema = schema.and_then(|text| serde_json::from_str::<Value>(text).ok());
    let choice = match config["toolChoice"]
        .as_object()
        .and_then(|one| one.iter().next())
    {
        _ if message_blocks(body).any(|block| block["text"] == NO_CALLS) => json!("none"),
        Some((kind, inner)) => without_nulls(json!({"type": kind, "name": inner["name"]})),
        None => Value::Null,
    };
    let specs = items(&config["tools"])
        .iter()
        .filter_map(|tool| tool.get("toolSpec"));
    let tools = specs
        .filter(|spec| spec["name"] != PLACEHOLDER_TOOL)
        .map(|spec| {
            without_nulls(json!({
                "name": spec["name"],
                "description": spec["description"],
                "parameters": spec["inputSchema"]["json"],
                "strict": spec["strict"],
            }))
        });
    let format = schema.map(|schema| json!({"type": "json_schema", "schema": schema}));
    let read = [
        ("response_format", format.into()),
        ("reasoning_effort", output["effort"].clone()),
        ("tool_choice", choice),
        ("tools", tools.collect()),
    ];
    flat.extend(read.map(|(key, value)| (key.into(), value)));
    flat.extend(inference.into_iter().chain(models_own));
    flat.into()
}

fn message_blocks(body: &Value) -> impl Iterator<Item = &Value> {
    items(&body["messages"])
        .iter()
        .flat_map(|message| items(&message["content"]))
}

pub(super) fn read_prompt_cache(body: &Value) -> PromptCache {
    let is_point = |block: &Value| block.get("cachePoint").is_some();
    let mut prefix = items(&body["system"])
        .iter()
        .chain(items(&body["toolConfig"]["tools"]));
    if message_blocks(body).any(is_point) {
        PromptCache::Conversation
    } else if prefix.any(is_point) {
        PromptCache::Prefix
    } else {
        PromptCache::Off
    }
}

pub(super) fn write_reply(reply: &Reply) -> Vec<u8> {
    let blocks = reply
        .message
        .content
        .iter()
        .filter_map(|block| match block {
            Block::Text(text) => Some(json!({"text": text})),
            Block::ToolCall(call) => Some(call_block(&call.id, &call.name, &call.arguments)),
            Block::Reasoning(own) if own.api == Api::Bedrock && own.raw.is_object() => {
                Some(own.raw.clone())
            }
            _ => None,
        });
    let reason = match reply.stop {
        Stop::End | Stop::Paused => "end_turn",
        Stop::ToolCalls => "tool_use",
        Stop::CutOff => "max_tokens",
        Stop::Refusal => "content_filtered",
    };
    let usage = reply.usage.map(|usage| {
        json!({
            "inputTokens": usage.input,
            "cacheReadInputTokens": usage.cache_read,
            "cacheWriteInputTokens": usage.cache_write,
            "outputTokens": usage.output,
            "totalTokens": usage.total_input().saturating_add(usage.output),
        })
    });
    let body = json!({
        "output": {"message": {"role": "assistant", "content": blocks.collect::<Value>()}},
        "stopReason": reason,
        "usage": usage,
        "metrics": {"latencyMs": 0},
    });
    to_bytes(&without_nulls(body), 1024)
}

/// AWS gives an error's type in a header, and its SDKs also read it from the body.
pub(super) fn write_error(error: &ApiError) -> Value {
    without_nulls(json!({"__type": error.kind, "message": error.message}))
}
