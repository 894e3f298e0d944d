//! Reads a request's `input`.

use serde_json::Value;

use super::reasoning::{phase_block, reasoning};
use crate::log::{read_call, read_content, read_result, read_role};
use crate::shape::{ShapeResult, each, field, object, optional, string};
use crate::{Block, Message, Role, ShapeError};

pub(crate) fn read_input(input: &Value) -> ShapeResult<Vec<Message>> {
    if let Value::String(question) = input {
        return Ok(vec![Message::new(Role::User, question.as_str())]);
    }
    let mut messages: Vec<Message> = Vec::new();
    for (role, mut content) in each(input, read_item)? {
        match messages.last_mut() {
            // One turn of the model's is several items, and so are its results.
            Some(last) if last.role == role && matches!(role, Role::Assistant | Role::Tool) => {
                last.content.append(&mut content);
            }
            _ => messages.push(Message { role, content }),
        }
    }
    Ok(messages)
}

fn read_item(item: &Value) -> ShapeResult<(Role, Vec<Block>)> {
    match optional(object(item)?, "type", string)? {
        None | Some("message") => {
            let mut content = Vec::from_iter(optional(item, "phase", string)?.map(phase_block));
            content.extend(field(item, "content", read_content)?);
            Ok((field(item, "role", read_role)?, content))
        }
        Some("reasoning") => Ok((Role::Assistant, vec![reasoning(item.clone())])),
        Some("function_call") => Ok((Role::Assistant, vec![Block::ToolCall(read_call(item)?)])),
        Some("function_call_output") => {
            let result = read_result(item, "call_id", "output")?;
            Ok((Role::Tool, vec![Block::ToolResult(result)]))
        }
        Some(_) => Err(ShapeError::new(
            "this type of item cannot be replayed; \
             use message, reasoning, function_call or function_call_output",
        )),
    }
}
