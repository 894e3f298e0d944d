//! Reads a reply, whole or from the event that ends its stream.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::reasoning::{phase_block, reasoning};
use crate::apis::openai::OpenAiUsage;
use crate::assembly::{Assembly, Progress, ended_early};
use crate::json::as_text;
use crate::reply::{check, parse};
use crate::{Api, Block, Reply, ReplyError, Stop, Text, ToolCall};

#[derive(Deserialize)]
struct Body<'a> {
    model: Option<String>,
    status: Option<String>,
    #[serde(default)]
    incomplete_details: Value,
    #[serde(borrow)]
    output: Option<Vec<&'a RawValue>>,
    usage: Option<OpenAiUsage>,
    #[serde(default)]
    service_tier: Value,
    #[serde(default)]
    error: Value,
}

#[derive(Deserialize)]
struct Tagged<'a> {
    #[serde(rename = "type", borrow, default)]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    response: Option<&'a RawValue>,
    #[serde(default)]
    error: Value,
}

#[derive(Deserialize)]
struct Message {
    content: Vec<Part>,
    phase: Option<String>,
}

#[derive(Deserialize)]
struct Part {
    #[serde(rename = "type")]
    kind: Option<String>,
    text: Option<Text>,
    refusal: Option<Text>,
}

#[derive(Deserialize)]
struct Call {
    call_id: Option<String>,
    name: String,
    #[serde(default)]
    arguments: Value,
}

pub(crate) fn read_reply(bytes: &[u8]) -> Result<Reply, ReplyError> {
    let body: Body = parse(bytes)?;
    check(&body.error)?;
    let mut stop = read_stop(&body)?;
    let output = body
        .output
        .ok_or_else(|| ReplyError::reported_or(bytes, "the reply has no output"))?;
    let mut content = Vec::with_capacity(output.len());
    for item in output.into_iter().map(|item| item.get().as_bytes()) {
        match &*parse::<Tagged>(item)?.kind {
            "message" => {
                let message: Message = parse(item)?;
                if message.content.iter().any(|part| part.refusal.is_some()) {
                    stop = Some(Stop::Refusal);
                }
                push_message(&mut content, message);
            }
            "function_call" => content.push(call(parse(item)?)),
            // Reasoning and unknown kinds of item are not part of the answer, and are sent back
            // unchanged.
            _ => content.push(reasoning(parse(item)?)),
        }
    }
    let usage = body
        .usage
        .and_then(|usage| usage.into_usage(&body.service_tier));
    Ok(Reply::assemble(
        Api::OpenAiResponses,
        body.model,
        content,
        stop,
        usage,
    ))
}

fn read_stop(body: &Body) -> Result<Option<Stop>, ReplyError> {
    match body.status.as_deref() {
        None | Some("completed") => Ok(None),
        Some("incomplete") if body.incomplete_details["reason"] == "content_filter" => {
            Ok(Some(Stop::Refusal))
        }
        Some("incomplete") => Ok(Some(Stop::CutOff)),
        Some(status) => Err(ReplyError::failed(status, "the response did not complete")),
    }
}

fn push_message(content: &mut Vec<Block>, message: Message) {
    let parts = message.content.into_iter();
    let said = parts.filter(|part| part.kind.as_deref() != Some("reasoning_text"));
    let texts = said.filter_map(|part| part.refusal.or(part.text));
    for text in texts.filter(|text| !text.is_empty()) {
        content.extend(message.phase.as_deref().map(phase_block));
        content.push(Block::Text(text));
    }
}

fn call(call: Call) -> Block {
    Block::ToolCall(ToolCall {
        id: call.call_id.unwrap_or_default(),
        name: call.name,
        arguments: as_text(&call.arguments).into(),
        extra: None,
    })
}

/// The last event holds the whole response, so the deltas before it are not needed.
pub(super) struct Stream;

impl Assembly for Stream {
    fn take(&mut self, data: &[u8]) -> Progress {
        if data == b"[DONE]" {
            return Err(ended_early());
        }
        let event: Tagged = parse(data)?;
        check(&event.error)?;
        let response = event.response.map(|response| response.get().as_bytes());
        match &*event.kind {
            "response.completed" | "response.incomplete" => {
                Ok(Some(response.ok_or_else(ended_early)?.to_vec()))
            }
            "response.failed" | "error" => Err(ReplyError::reported_or(
                response.unwrap_or(data),
                "the response failed, and the server gave no reason",
            )),
            _ => Ok(None),
        }
    }
}
