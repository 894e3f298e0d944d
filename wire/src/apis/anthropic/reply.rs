//! Reads a reply.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::blocks::reasoning;
use crate::reply::{check, parse};
use crate::{Api, Block, Reply, ReplyError, Stop, Surcharges, Text, ToolCall, Usage};

#[derive(Deserialize)]
struct Body<'a> {
    model: Option<String>,
    #[serde(borrow)]
    content: Option<Vec<&'a RawValue>>,
    stop_reason: Option<String>,
    usage: Option<Tokens>,
    #[serde(default)]
    error: Value,
}

#[derive(Deserialize)]
struct Tokens {
    input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    #[serde(default)]
    speed: Value,
    #[serde(default)]
    inference_geo: Value,
}

#[derive(Deserialize)]
struct Part<'a> {
    #[serde(rename = "type", borrow)]
    kind: Cow<'a, str>,
    text: Option<Text>,
    id: Option<String>,
    name: Option<String>,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
}

pub(crate) fn read_reply(bytes: &[u8]) -> Result<Reply, ReplyError> {
    let body: Body = parse(bytes)?;
    check(&body.error)?;
    let stop = match body.stop_reason.as_deref() {
        Some("max_tokens" | "model_context_window_exceeded") => Some(Stop::CutOff),
        Some("refusal") => Some(Stop::Refusal),
        Some("pause_turn") => Some(Stop::Paused),
        Some(reason @ "schema_enforcement_failed") => {
            let message = "the server could not hold the model to the schema";
            return Err(ReplyError::failed(reason, message));
        }
        _ => None,
    };
    let content = body
        .content
        .ok_or_else(|| ReplyError::reported_or(bytes, "the reply has no content"))?;
    let content = content.into_iter().map(block).collect::<Result<_, _>>()?;
    let usage = body.usage.and_then(into_usage);
    Ok(Reply::assemble(
        Api::Anthropic,
        body.model,
        content,
        stop,
        usage,
    ))
}

fn block(raw: &RawValue) -> Result<Block, ReplyError> {
    let bytes = raw.get().as_bytes();
    let part: Part = parse(bytes)?;
    Ok(match &*part.kind {
        "text" => Block::Text(part.text.unwrap_or_default()),
        "tool_use" => Block::ToolCall(ToolCall {
            id: part.id.unwrap_or_default(),
            name: part.name.unwrap_or_default(),
            arguments: part.input.map_or("{}", RawValue::get).into(),
            extra: None,
        }),
        // Thinking and unknown kinds of block are not part of the answer, and are sent back
        // unchanged.
        _ => reasoning(parse(bytes)?),
    })
}

fn into_usage(tokens: Tokens) -> Option<Usage> {
    let usage = Usage {
        input: tokens.input_tokens?,
        cache_read: tokens.cache_read_input_tokens.unwrap_or(0),
        cache_write: tokens.cache_creation_input_tokens.unwrap_or(0),
        output: tokens.output_tokens?,
        surcharges: Surcharges {
            fast: tokens.speed == "fast",
            regional: tokens.inference_geo == "us",
            priority: false,
        },
    };
    // A server that reports no input tokens did not count them.
    (usage.total_input() > 0).then_some(usage)
}
