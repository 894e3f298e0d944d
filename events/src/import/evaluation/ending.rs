//! Where the messages of a scored run end.

use reenact_wire::Role;
use serde_json::Value;

use crate::import::value::message_parts;

/// Ends a run with the model's last words or calls. A score is for the whole run, and would be lost
/// with a last turn that was never answered. Returns whether the model said anything.
pub(super) fn end_with_model(messages: &mut Vec<Value>) -> bool {
    let is_said = |message: &Value| {
        message_parts(message).iter().any(|part| {
            part.role == Role::Assistant
                && (part.tool_calls().next().is_some() || !part.text().trim().is_empty())
        })
    };
    let Some(last) = messages.iter().rposition(is_said) else {
        return false;
    };
    messages.truncate(last + 1);
    true
}
