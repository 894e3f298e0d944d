//! Why a line is not an event.

use reenact_wire::ShapeError;

/// What is wrong with a line, then the fix. It never quotes logged text.
#[derive(Debug, thiserror::Error)]
pub enum EventError {
    /// The bytes are in another encoding.
    #[error("byte {0} of the line is not UTF-8; save the file as UTF-8")]
    NotUtf8(usize),
    /// The JSON is broken.
    #[error("invalid JSON at byte {byte} of the line ({cause}); {fix}")]
    Json {
        /// Where the parser stopped, counting from 1.
        byte: usize,
        /// What it found there.
        cause: String,
        /// What to do about it.
        fix: &'static str,
    },
    /// A list stands where an event should.
    #[error(
        "this is a JSON array, not JSON Lines; write one event object a line, as `jq -c '.[]'` does"
    )]
    Array,
    /// An event is spread over several lines.
    #[error(
        "the event does not end on this line, as in pretty-printed JSON; write one event a line, as `jq -c .` does"
    )]
    SeveralLines,
    /// The line is something else, such as a row of CSV.
    #[error(r#"the line is not a JSON object; write one event a line, as {{"messages":[...]}}"#)]
    NotAnObject,
    /// A later release wrote the line.
    #[error("the event has format {0}, and this release reads format 1; upgrade Reenact")]
    NewerFormat(u64),
    /// A field holds the wrong kind of value.
    #[error("`{field}` cannot be read; give it as {wanted}")]
    Field {
        /// The field's key.
        field: &'static str,
        /// What it may hold.
        wanted: &'static str,
    },
    /// There is no conversation.
    #[error("the event has no `messages`; add the conversation as a list of chat messages")]
    NoMessages,
    /// A message or a tool is malformed.
    #[error(transparent)]
    Shape(#[from] ShapeError),
    /// Nothing was asked and answered.
    #[error(
        "no user message has an answer after it; end `messages` with the logged answer, an assistant message with text or with tool calls"
    )]
    NoAnswer,
    /// A search alone or an empty answer was logged, where one is needed.
    #[error(
        "the event has no answer to its last user message, so there is nothing to replay; end `messages` with the logged answer, or score the event with `reenact compare`"
    )]
    OnlyRetrieved,
    /// The answered user message holds nothing.
    #[error("the question is empty; log what the user sent, or remove the event")]
    EmptyQuestion,
    /// A call, counted from the start of the conversation, was never answered.
    #[error(
        "tool call {0} has no result; follow it with a tool message that has its id as `tool_call_id`"
    )]
    NoResult(usize),
    /// A result, counted from the start of the conversation, answers nothing.
    #[error(
        "tool result {0} answers no call; put it after the assistant message that made the call, with that call's id as `tool_call_id`"
    )]
    NoCall(usize),
    /// Parallel calls, starting at this one, cannot be told apart.
    #[error(
        "tool call {0} is one of several made at once, and no ids say which result is whose; give each call an `id` and its result that `tool_call_id`"
    )]
    AmbiguousResults(usize),
}
