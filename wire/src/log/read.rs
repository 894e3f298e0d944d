//! Reads logged messages.

use serde_json::Value;

use super::content::{read_call, read_content, read_result};
use crate::apis::chat::reasoning::{API, keep_as_logged, reasoning_in};
use crate::shape::{ShapeResult, each, field, object, optional, string};
use crate::thinking::split_thinking;
use crate::{Block, Message, Role, ShapeError};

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

/// Like [`read_messages`], for an event to replay. It keeps the `reasoning_content` that led to a
/// tool call, which some servers want back.
pub fn read_event_messages(messages: &Value) -> Result<Vec<Message>, ShapeError> {
    let mut messages = read_with_reasoning(messages).map_err(|error| error.under("messages"))?;
    for message in &mut messages {
        let has_calls = message.tool_calls().next().is_some();
        message.content.retain_mut(|block| match block {
            Block::Reasoning(reasoning) => has_calls && keep_as_logged(reasoning),
            _ => true,
        });
    }
    Ok(messages)
}

pub(crate) fn read_with_reasoning(messages: &Value) -> ShapeResult<Vec<Message>> {
    let mut read = Vec::new();
    each(messages, |message| {
        let role = field(object(message)?, "role", read_role)?;
        let content = match role {
            Role::Assistant => {
                push_steps(&mut read, assistant_content(message)?);
                return Ok(());
            }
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

pub(crate) fn read_role(role: &Value) -> ShapeResult<Role> {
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

fn assistant_content(message: &Value) -> ShapeResult<Vec<Block>> {
    if !message["audio"].is_null() {
        let problem = "audio cannot be replayed; put its transcript in `content` and remove this";
        return Err(ShapeError::new(problem).under("audio"));
    }
    let mut content = Vec::from_iter(reasoning_in(|key| message.get(key)));
    content.extend(field(message, "content", read_content)?);
    add_cited_text(&mut content, &message["content"]);
    split_thinking(&mut content, API);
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

/// A web search's pages are logged encrypted, so the passages that the answer cites are all that
/// can be read of them.
fn add_cited_text(content: &mut [Block], parts: &Value) {
    let parts = parts.as_array().into_iter().flatten();
    let citations = parts
        .filter_map(|part| part["citations"].as_array())
        .flatten();
    let cited: Vec<&str> = citations
        .filter_map(|citation| citation["cited_text"].as_str())
        .collect();
    let last_result = content.iter_mut().rev().find_map(|block| match block {
        Block::ToolResult(result) => Some(result),
        _ => None,
    });
    if let Some(result) = last_result.filter(|_| !cited.is_empty()) {
        result.text = format!("{}\n{}", result.text, cited.join("\n")).into();
    }
}

/// A provider that runs a tool itself puts the result inside the assistant's message. It becomes a
/// step like any other, which a replay answers from the log.
fn push_steps(messages: &mut Vec<Message>, content: Vec<Block>) {
    let start = messages.len();
    let message = |role, content| Message { role, content };
    for block in content {
        let role = match block {
            Block::ToolResult(_) => Role::Tool,
            _ => Role::Assistant,
        };
        match messages[start..]
            .last_mut()
            .filter(|last| last.role == role)
        {
            Some(last) => last.content.push(block),
            None => messages.push(message(role, vec![block])),
        }
    }
    if messages.len() == start {
        messages.push(message(Role::Assistant, Vec::new()));
    }
}

/// Adds a message, first moving any tool results into a message of their own.
fn push_message(messages: &mut Vec<Message>, role: Role, content: Vec<Block>) -> ShapeResult<()> {
    let (results, content): (Vec<_>, Vec<_>) = content
        .into_iter()
        .partition(|block| matches!(block, Block::ToolResult(_)));
    let has_calls = content
        .iter()
        .any(|block| matches!(block, Block::ToolCall(_)));
    if has_calls {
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
