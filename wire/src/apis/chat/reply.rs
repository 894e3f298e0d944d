//! Reads a reply.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::reasoning::reasoning_in;
use crate::apis::openai::OpenAiUsage;
use crate::json::as_text;
use crate::reply::{check, parse};
use crate::{Api, Block, Reply, ReplyError, Stop, Text, ToolCall};

#[derive(Deserialize)]
struct Body {
    model: Option<String>,
    choices: Option<Vec<Choice>>,
    usage: Option<OpenAiUsage>,
    #[serde(default)]
    service_tier: Value,
    #[serde(default)]
    error: Value,
}

#[derive(Deserialize)]
struct Choice {
    message: Option<Message>,
    finish_reason: Option<String>,
    #[serde(default)]
    error: Value,
}

/// A message, or in a stream a piece of one.
#[derive(Default, Deserialize)]
pub(super) struct Message {
    #[serde(default)]
    pub content: Value,
    pub refusal: Option<Text>,
    pub tool_calls: Option<Vec<Call>>,
    pub function_call: Option<Function>,
    #[serde(flatten)]
    pub others: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Call {
    pub index: Option<u64>,
    pub id: Value,
    pub function: Option<Function>,
    pub extra_content: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Function {
    pub name: Option<String>,
    pub arguments: Value,
}

impl Message {
    /// Its text. Some servers send parts, with their thinking among them.
    pub(super) fn text(&self) -> Result<Text, ReplyError> {
        match &self.content {
            Value::Null | Value::String(_) => Ok(as_text(&self.content).into()),
            Value::Array(parts) => {
                let texts = parts.iter().filter(|part| part["type"] == "text");
                let text: String = texts.map(|part| as_text(&part["text"])).collect();
                Ok(text.into())
            }
            _ => Err(ReplyError::Malformed(
                "the reply's content is not text".into(),
            )),
        }
    }

    /// Its calls, in the current form or else the old one.
    pub(super) fn take_calls(&mut self) -> Vec<Call> {
        let mut calls = self.tool_calls.take().unwrap_or_default();
        if calls.is_empty() && self.function_call.is_some() {
            calls.push(Call {
                function: self.function_call.take(),
                ..Call::default()
            });
        }
        calls
    }
}

pub(crate) fn read_reply(bytes: &[u8]) -> Result<Reply, ReplyError> {
    let body: Body = parse(bytes)?;
    check(&body.error)?;
    let choice = (body.choices.into_iter().flatten().next())
        .ok_or_else(|| ReplyError::reported_or(bytes, "the reply has no choices"))?;
    check(&choice.error)?;
    let mut stop = read_stop(choice.finish_reason.as_deref())?;
    // A filter or a limit can leave nothing to put in a message.
    let mut message = (choice.message.or_else(|| stop.map(|_| Message::default())))
        .ok_or_else(|| ReplyError::Malformed("the reply has no message".into()))?;

    let mut content = Vec::from_iter(reasoning_in(|key| message.others.get(key)));
    content.push(Block::Text(message.text()?));
    if let Some(refusal) = message.refusal.take().filter(|words| !words.is_empty()) {
        content.push(Block::Text(refusal));
        stop = Some(Stop::Refusal);
    }
    content.extend(message.take_calls().into_iter().map(call));
    let usage = body
        .usage
        .and_then(|usage| usage.into_usage(&body.service_tier));
    Ok(Reply::assemble(
        Api::OpenAiChat,
        body.model,
        content,
        stop,
        usage,
    ))
}

pub(super) fn read_stop(finish_reason: Option<&str>) -> Result<Option<Stop>, ReplyError> {
    match finish_reason {
        Some("length" | "model_length" | "max_tokens") => Ok(Some(Stop::CutOff)),
        Some(reason) if reason.starts_with("content_filter") => Ok(Some(Stop::Refusal)),
        Some(reason @ ("error" | "abort" | "insufficient_system_resource")) => Err(
            ReplyError::failed(reason, "the server failed while it wrote the reply"),
        ),
        _ => Ok(None),
    }
}

fn call(call: Call) -> Block {
    let function = call.function.unwrap_or_default();
    Block::ToolCall(ToolCall {
        id: as_text(&call.id).into(),
        name: function.name.unwrap_or_default(),
        arguments: as_text(&function.arguments).into(),
        extra: call.extra_content,
    })
}
