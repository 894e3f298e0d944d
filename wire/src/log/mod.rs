//! Conversations and tool definitions as applications log them.

mod content;
mod read;
mod tools;
mod write;

pub(crate) use content::{read_call, read_content, read_result};
pub use read::{read_event_messages, read_messages};
pub(crate) use read::{read_role, read_with_reasoning};
pub use tools::{read_tools, write_tools};
pub(crate) use write::call_value;
pub use write::write_messages;
