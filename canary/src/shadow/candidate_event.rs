//! The candidate's side of a pair, as an event.

use reenact_events::Event;
use reenact_records::Outcome;
use reenact_trials::ReplayResult;
use reenact_wire::{Message, Role, write_messages, write_tools};
use serde_json::json;

/// Replaces an empty answer on either side, since an event that ends in a blank would be read as the
/// previous turn. It holds nothing that could be taken for a fact.
pub const NO_ANSWER: &str = "[no answer]";

/// `messages` are those of the last call, which `reply` answered.
pub fn write(
    live: &Event,
    model: &str,
    mut messages: Vec<Message>,
    reply: Message,
    replay: &ReplayResult,
) -> Option<String> {
    if replay.outcome != Outcome::Called {
        let answer = replay
            .answer
            .as_deref()
            .filter(|answer| !answer.trim().is_empty());
        messages.push(Message::new(Role::Assistant, answer.unwrap_or(NO_ANSWER)));
    } else if reply.tool_calls().next().is_some() {
        messages.push(reply);
    } else {
        while messages
            .pop_if(|message| message.role == Role::Tool)
            .is_some()
        {}
    }
    let usage = &replay.usage;
    let fields = json!({
        "id": live.id,
        "model": model,
        "conversation": live.conversation,
        "time": live.time,
        "usage": {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens},
        "latency_ms": usage.latency_ms,
        "tools": write_tools(&live.tools),
        "messages": write_messages(&messages),
    });
    let candidate_line = Event::parse(fields.to_string().as_bytes()).ok()?;
    Some(candidate_line.to_line())
}
