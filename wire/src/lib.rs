//! Messages with content blocks, and each LLM API's requests and replies. Nothing here does I/O.
//!
//! - [`Message`], [`Tool`], [`Request`] and [`Reply`] belong to no one API.
//! - Logs: [`read_messages`] and [`read_tools`] take what applications log; [`write_messages`] and
//!   [`write_tools`] give it back in one form.
//! - A client checks a request with [`check_request`], sends [`write_request`] in a server's
//!   [`Dialect`], and gives the answer to [`read_reply`] or [`read_error`]. A [`StreamReader`]
//!   turns a stream into a body for [`read_reply`].
//! - A body always names its model, so it alone identifies a call. [`route`] moves the name to the
//!   path for the APIs that want it there, and [`read_route`] moves it back.
//! - A server does the reverse: [`read_request`], then [`write_reply`], [`write_stream`] or
//!   [`write_error`].
//!
//! `params` translates settings, and `turns` pairs calls with results. Each API has a folder in
//! `apis` that fills in the table in `spec`. To add one, add its case to [`Api`], write its folder,
//! and list it in `apis/mod.rs`.
//!
//! ```
//! use reenact_wire::{Api, Dialect, Hints, Message, Request, Role, write_request};
//!
//! let request = Request {
//!     model: "m".into(),
//!     messages: vec![Message::new(Role::User, "Hi")],
//!     ..Request::default()
//! };
//! let body = write_request(&request, &Dialect::new(Api::Anthropic), Hints::default());
//! assert_eq!(
//!     body,
//!     br#"{"model":"m","max_tokens":8192,"messages":[{"role":"user","content":"Hi"}]}"#
//! );
//! ```
//!
//! Internal to Reenact: this API may change in any release.

mod api;
mod apis;
mod assembly;
mod check;
mod client;
mod definitions;
mod dialect;
mod error;
mod escape;
mod exchange;
mod json;
mod log;
mod message;
mod params;
mod prepared;
mod reply;
mod route;
mod schema;
mod server;
mod shape;
mod size;
mod spec;
mod sse;
mod stream;
mod thinking;
mod turns;

pub use api::Api;
pub use apis::anthropic::ANTHROPIC_VERSION;
pub use check::{check_reply_schema, check_request};
pub use client::{read_reply, write_request};
pub use dialect::{Dialect, Family, Hints, PromptCache, TokenCap};
pub use error::{ApiError, ReplyError, read_error};
pub use escape::long_texts;
pub use exchange::{OutputSchema, Params, Reply, Request, Stop, Structured, Surcharges, Usage};
pub use json::to_bytes;
pub use log::{read_event_messages, read_messages, read_tools, write_messages, write_tools};
pub use message::{
    Block, Media, MediaKind, Message, Reasoning, Role, Text, Tool, ToolCall, ToolResult,
};
pub use params::{
    Accepted, Adjustment, Sampling, dropped_params, fit_params, is_envelope, keep_as_logged,
    lowered_thinking, merge_params, output_cap, rewritten_params, stated_cap, take_provider_run,
    thinking_budget,
};
pub use params::{asks_for_json, forced_tool, reply_schema};
pub use reply::mend_surrogates;
pub use route::{Routed, read_route, route};
pub use server::{read_request, read_request_as_sent, write_error, write_reply, write_stream};
pub use shape::ShapeError;
pub use size::{message_chars, tool_chars};
pub use stream::StreamReader;
