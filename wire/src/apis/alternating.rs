//! What Gemini and Converse have in common: a system prompt apart, then messages that begin with
//! the user's and alternate, and calls whose arguments are objects.

use serde_json::{Value, json};

use crate::turns::{Piece, Turn};
use crate::{Block, Message, Role};

/// Sent where the API would refuse empty content.
pub(super) const EMPTY: &str = "(empty)";

/// The pieces of the leading system messages, and the turns after them.
pub(super) fn split_system<'t, 'a>(mut turns: &'t [Turn<'a>]) -> (Vec<Piece<'a>>, &'t [Turn<'a>]) {
    let mut system = Vec::new();
    while let [
        Turn::Prompt(Role::System | Role::Developer, pieces),
        rest @ ..,
    ] = turns
    {
        system.extend(pieces);
        turns = rest;
    }
    (system, turns)
}

/// Joins the turns of one side that follow each other. `write` gives the parts of the turn at an index.
pub(super) fn alternate(
    turns: &[Turn],
    mut write: impl FnMut(usize, &Turn) -> Vec<Value>,
) -> Vec<(Role, Vec<Value>)> {
    let mut merged = vec![(Role::User, Vec::new())];
    for (index, turn) in turns.iter().enumerate() {
        let role = match turn {
            Turn::Assistant(_) => Role::Assistant,
            _ => Role::User,
        };
        let mut parts = write(index, turn);
        match merged.last_mut() {
            Some((last, earlier)) if *last == role => earlier.append(&mut parts),
            // Without the user's turn, the assistant's turn before it would become a prefill.
            _ if !parts.is_empty() || matches!(turn, Turn::Prompt(Role::User, _)) => {
                merged.push((role, parts));
            }
            _ => {}
        }
    }
    for (_, parts) in merged.iter_mut().filter(|(_, parts)| parts.is_empty()) {
        parts.push(json!({"text": EMPTY}));
    }
    merged
}

/// A part of text, unless it is only white space, which the APIs refuse.
pub(super) fn text_part(text: &str) -> Option<Value> {
    (!text.trim_start().is_empty()).then(|| json!({"text": text}))
}

/// A call's arguments as an object, whatever the model wrote.
pub(super) fn arguments_object(arguments: &str) -> Value {
    match serde_json::from_str(arguments) {
        Ok(Value::Object(fields)) => fields.into(),
        _ if arguments.trim().is_empty() => json!({}),
        _ => json!({"raw_arguments": arguments}),
    }
}

/// The text of a call's arguments, which may be missing.
pub(super) fn arguments_text(arguments: &Value) -> String {
    match arguments {
        Value::Null => "{}".into(),
        given => given.to_string(),
    }
}

/// The messages that one side's blocks make. Results get a message of their own.
pub(super) fn messages_of(role: Role, blocks: Vec<Block>) -> impl Iterator<Item = Message> {
    let (results, others): (Vec<_>, _) =
        (blocks.into_iter()).partition(|block| matches!(block, Block::ToolResult(_)));
    [(Role::Tool, results), (role, others)]
        .into_iter()
        .filter(|(_, content)| !content.is_empty())
        .map(|(role, content)| Message { role, content })
}
