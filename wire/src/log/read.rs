//! Reads logged messages.

use serde_json::Value;

use super::{read_call, read_content, read_result};
use crate::shape::{Shaped, each, field, object, optional, string};
use crate::{Api, Block, Message, Role, ShapeError, chat, reply};

/// Reads a logged array of messages, in Chat's form or Anthropic's.
///
/// Logged reasoning is left out: it is no part of an answer, and its signature does not survive a
/// change to the prompt.
pub fn read_messages(messages: &Value) -> Result<Vec<Message>, ShapeError> {
    let mut messages = read_with_reasoning(messages).map_err(|error| error.under("messages"))?;
    for message in &mut messages {
        message
            .content
            .retain(|block| !matches!(block, Block::Reasoning(_)));
    }
    Ok(messages)
}

pub(crate) fn read_with_reasoning(messages: &Value) -> Shaped<Vec<Message>> {
    let mut read = Vec::new();
    each(messages, |message| {
        let role = field(object(message)?, "role", read_role)?;
        let content = match role {
            Role::Assistant => assistant_content(message)?,
            Role::Tool if !holds_results(&message["content"]) => {
                let result = read_result(message, "tool_call_id", "content")?;
                vec![Block::ToolResult(result)]
            }
            _ => field(message, "content", read_content)?,
        };
        push_message(&mut read, role, content).map_err(|error| error.under("content"))
    })?;
    Ok(read)
}

pub(crate) fn read_role(role: &Value) -> Shaped<Role> {
    let name = role.as_str().unwrap_or_default();
    match name.trim().to_ascii_lowercase().as_str() {
        "system" => Ok(Role::System),
        "developer" => Ok(Role::Developer),
        "user" => Ok(Role::User),
        "assistant" => Ok(Role::Assistant),
        "tool" | "function" => Ok(Role::Tool),
        _ => Err(ShapeError::new(
            "missing or unknown role; use system, developer, user, assistant or tool",
        )),
    }
}

fn holds_results(content: &Value) -> bool {
    content[0]["type"] == "tool_result"
}

fn assistant_content(message: &Value) -> Shaped<Vec<Block>> {
    if !message["audio"].is_null() {
        let problem = "audio cannot be replayed; put its transcript in `content` and remove this";
        return Err(ShapeError::new(problem).under("audio"));
    }
    let mut content = Vec::from_iter(chat::reasoning_in(|key| message.get(key)));
    content.extend(field(message, "content", read_content)?);
    reply::split_thinking(&mut content, Api::OpenAiChat);
    let refusal = optional(message, "refusal", string)?.filter(|words| !words.is_empty());
    content.extend(refusal.map(|words| Block::Text(words.into())));
    let calls = optional(message, "tool_calls", |calls| each(calls, read_call))?;
    let mut calls = calls.unwrap_or_default();
    if calls.is_empty() {
        calls.extend(optional(message, "function_call", read_call)?);
    }
    // Some frameworks log a call twice: as a block, and in `tool_calls`.
    if !calls.is_empty() {
        let ids: std::collections::HashSet<_> = calls.iter().map(|call| &call.id).collect();
        content.retain(|block| !matches!(block, Block::ToolCall(call) if ids.contains(&call.id)));
    }
    content.extend(calls.into_iter().map(Block::ToolCall));
    Ok(content)
}

/// Adds a message, first moving any tool results into a message of their own.
fn push_message(messages: &mut Vec<Message>, role: Role, content: Vec<Block>) -> Shaped<()> {
    let (results, content): (Vec<_>, Vec<_>) = content
        .into_iter()
        .partition(|block| matches!(block, Block::ToolResult(_)));
    let has_calls = content.iter().any(|it| matches!(it, Block::ToolCall(_)));
    if has_calls && role != Role::Assistant {
        return Err(ShapeError::new(
            "only the assistant calls tools; move the call to an assistant message",
        ));
    }
    if results.is_empty() {
        messages.push(Message { role, content });
        return Ok(());
    }
    if !matches!(role, Role::User | Role::Tool) {
        return Err(ShapeError::new(
            "a tool result cannot have this role; move it to a tool message",
        ));
    }
    for (role, content) in [(Role::Tool, results), (Role::User, content)] {
        if !content.is_empty() {
            messages.push(Message { role, content });
        }
    }
    Ok(())
}
