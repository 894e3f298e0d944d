//! The client's side of a call.

use crate::definitions::tool_definitions;
use crate::params::Translation;
use crate::prepared::Prepared;
use crate::reply::mend_surrogates;
use crate::turns::turns;
use crate::{Api, Block, Dialect, Hints, PromptCache, Reply, ReplyError, Request};

/// Writes the body of a request. The same input always gives the same bytes.
///
/// It holds the messages in their order, with only the repairs that the API requires:
///
/// - A call id that is reused or invalid is replaced, and its result follows it.
/// - Results come straight after their calls. A call with no result gets an error that says so, and
///   a result with no call is sent as the user's text.
/// - Reasoning goes only to the API that produced it.
/// - Anthropic gets the leading system messages as its system prompt, and later ones in their
///   place as the user's text. Chat gets a result's images in a user message after it.
/// - A logged `tool_choice` that forces a call holds for the first step of a turn.
pub fn write_request(request: &Request, dialect: &Dialect, hints: Hints) -> Vec<u8> {
    let split = match hints.prompt_cache {
        PromptCache::Opening(bytes) => split_last_message(request, bytes),
        _ => None,
    };
    let request = split.as_ref().unwrap_or(request);
    (dialect.api.spec().write_request)(&Prepared {
        request,
        dialect,
        hints,
        settings: Translation::new(&request.params, dialect, hints.cap).into_fields(request),
        turns: turns(&request.messages, dialect),
        tools: tool_definitions(request, dialect),
    })
}

/// A cache breakpoint can only follow a whole block, so the text is made into two.
fn split_last_message(request: &Request, bytes: usize) -> Option<Request> {
    let mut request = request.clone();
    let content = &mut request.messages.last_mut()?.content;
    let Block::Text(text) = content.first()? else {
        return None;
    };
    let (opening, rest) = text.split_at_checked(bytes)?;
    let parts = [opening, rest].map(|part| Block::Text(part.into()));
    content.splice(..1, parts);
    Some(request)
}

/// Reads the body of an HTTP 200. Only what this accepts may be cached.
pub fn read_reply(api: Api, body: &[u8]) -> Result<Reply, ReplyError> {
    (api.spec().read_reply)(&mend_surrogates(body))
}
