//! The size in characters of what a model is sent. Images and files are not counted.

use crate::{Block, Message, Tool};

/// The characters of these messages' text, calls and results.
pub fn message_chars(messages: &[Message]) -> u64 {
    let blocks = messages.iter().flat_map(|message| &message.content);
    blocks
        .map(|block| match block {
            Block::Text(text) => chars(text),
            Block::ToolCall(call) => chars(&call.name) + chars(&call.arguments),
            Block::ToolResult(result) => chars(&result.text),
            Block::Media(_) | Block::Reasoning(_) => 0,
        })
        .sum()
}

/// The characters of these tools' names, descriptions and schemas.
pub fn tool_chars(tools: &[Tool]) -> u64 {
    tools
        .iter()
        .map(|tool| {
            let description = tool.description.as_deref().map_or(0, chars);
            let schema = (tool.parameters.as_ref()).map_or(0, |schema| chars(&schema.to_string()));
            chars(&tool.name) + description + schema
        })
        .sum()
}

fn chars(text: &str) -> u64 {
    text.chars().count() as u64
}
