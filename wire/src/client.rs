//! The client's side of a call.

use serde::Serialize;

use crate::offer::offers;
use crate::params::Translation;
use crate::reply::mend_surrogates;
use crate::turns::turns;
use crate::{
    Api, Block, Dialect, Hints, Params, Reply, ReplyError, Request, anthropic, chat, json,
    responses,
};

/// What the three APIs' requests have in common.
#[derive(Serialize)]
struct Body<'a, Prompt> {
    model: &'a str,
    #[serde(flatten)]
    settings: Params,
    #[serde(flatten)]
    prompt: Prompt,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stream: bool,
}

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
    fn write(
        request: &Request,
        dialect: &Dialect,
        hints: Hints,
        prompt: impl Serialize,
    ) -> Vec<u8> {
        let body = Body {
            model: &request.model,
            settings: Translation::new(&request.params, dialect, hints.cap).into_fields(request),
            prompt,
            stream: hints.stream,
        };
        json::to_bytes(&body, likely_size(request))
    }
    let turns = turns(&request.messages, dialect);
    let tools = offers(request, dialect);
    match dialect.api {
        Api::Anthropic => {
            let prompt = anthropic::prompt(&turns, &tools, hints.prompt_cache);
            write(request, dialect, hints, prompt)
        }
        Api::OpenAiChat => {
            let prompt = chat::prompt(&turns, &tools, dialect, hints.stream);
            write(request, dialect, hints, prompt)
        }
        Api::OpenAiResponses => write(request, dialect, hints, responses::prompt(&turns, &tools)),
    }
}

/// Enough room for most bodies, so that a long one is not copied into a buffer twice its size.
fn likely_size(request: &Request) -> usize {
    let size = |block: &Block| match block {
        Block::Text(text) => text.len(),
        Block::Media(media) => media.url.len(),
        Block::ToolCall(call) => call.arguments.len(),
        Block::ToolResult(result) => result.text.len(),
        Block::Reasoning(_) => 0,
    };
    let blocks = request.messages.iter().flat_map(|it| &it.content);
    let content: usize = blocks.map(|block| size(block) + 96).sum();
    content + content / 16 + 512 * (request.tools.len() + 1)
}

/// Reads the body of an HTTP 200. Only what this accepts may be cached.
pub fn read_reply(api: Api, body: &[u8]) -> Result<Reply, ReplyError> {
    let body = &*mend_surrogates(body);
    match api {
        Api::Anthropic => anthropic::read_reply(body),
        Api::OpenAiChat => chat::read_reply(body),
        Api::OpenAiResponses => responses::read_reply(body),
    }
}
