//! Why a file cannot be read, and why a line is not an event.

use std::fmt::Display;

use reenact_wire::ShapeError;

/// Why a log, a table or a TREC file cannot be read, as `FILE:LINE: what is wrong; the fix`.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LogError(pub(crate) String);

impl LogError {
    pub(crate) fn new(file: impl Display, line: Option<u64>, problem: impl Display) -> Self {
        Self(match line {
            Some(line) => format!("{file}:{line}: {problem}"),
            None => format!("{file}: {problem}"),
        })
    }
}

/// What is wrong with a line, and how to fix it. The message never quotes logged text.
#[derive(Debug, thiserror::Error)]
pub enum EventError {
    #[error("byte {0} of the line is not UTF-8; save the file as UTF-8")]
    NotUtf8(usize),
    #[error("invalid JSON at byte {byte} of the line ({cause}); {fix}")]
    Json {
        /// Where the parser stopped, counting from 1.
        byte: usize,
        cause: String,
        fix: &'static str,
    },
    #[error(
        "this is a JSON array, not JSON Lines; write one event object a line, as `jq -c '.[]'` does"
    )]
    Array,
    #[error(
        "the event does not end on this line, as in pretty-printed JSON; write one event a line, as `jq -c .` does"
    )]
    SeveralLines,
    #[error(r#"the line is not a JSON object; write one event a line, as {{"messages":[...]}}"#)]
    NotAnObject,
    #[error("the event has format {0}, and this release reads format 1; upgrade Reenact")]
    NewerFormat(u64),
    /// A field holds the wrong kind of value.
    #[error("`{field}` cannot be read; give it as {wanted}")]
    Field {
        field: &'static str,
        wanted: &'static str,
    },
    #[error(
        "the event has no `messages`; add the conversation as a list of chat messages, or convert the file with `reenact import`"
    )]
    NoMessages,
    #[error(transparent)]
    Shape(#[from] ShapeError),
    #[error(
        "no user message has an answer after it; end `messages` with the logged answer, an assistant message with text or with tool calls"
    )]
    NoAnswer,
    /// The event has only a search or an empty answer, and a replay needs an answer.
    #[error(
        "the event has no answer to its last user message, so there is nothing to replay; end `messages` with the logged answer, or score the event with `reenact compare`"
    )]
    OnlyRetrieved,
    #[error("the question is empty; log what the user sent, or remove the event")]
    EmptyQuestion,
    /// Calls and results are numbered from the start of the conversation.
    #[error(
        "tool call {0} has no result; follow it with a tool message that has its id as `tool_call_id`"
    )]
    NoResult(usize),
    #[error(
        "tool result {0} answers no call; put it after the assistant message that made the call, with that call's id as `tool_call_id`"
    )]
    NoCall(usize),
    #[error(
        "tool call {0} is one of several made at once, and no ids say which result is whose; give each call an `id` and its result that `tool_call_id`"
    )]
    AmbiguousResults(usize),
}
