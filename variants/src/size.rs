//! The size in characters of what a model is sent. Images and files are not counted.

use reenact_events::Event;
use reenact_wire::{message_chars, tool_chars};

/// The characters of an event's prompt, tools and logged steps.
pub fn event_chars(event: &Event) -> u64 {
    message_chars(event.prompt()) + tool_chars(&event.tools) + message_chars(event.steps())
}
