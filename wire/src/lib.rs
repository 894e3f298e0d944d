//! Messages with content blocks, and each LLM API's requests and replies.
//!
//! Internal to Reenact: this API may change in any release.

mod exchange;
mod message;

pub use exchange::{Api, OutputSchema, Params, Reply, Request, Stop, Structured, Usage};
pub use message::{
    Block, Media, MediaKind, Message, Reasoning, Role, Text, Tool, ToolCall, ToolResult,
};
