//! What reading a reply involves, whatever its API.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;

use crate::error::error_in;
use crate::thinking::split_thinking;
use crate::{Api, Block, Message, Reply, ReplyError, Role, Stop, Surcharges, Usage, json};

impl Reply {
    /// `stop` is `None` for a model that stopped by itself. Servers mislabel whether it called
    /// tools, so the content decides.
    pub(crate) fn assemble(
        api: Api,
        model: Option<String>,
        mut content: Vec<Block>,
        stop: Option<Stop>,
        usage: Option<Usage>,
    ) -> Self {
        content.retain(|block| !matches!(block, Block::Text(text) if text.is_empty()));
        split_thinking(&mut content, api);
        let message = Message {
            role: Role::Assistant,
            content,
        };
        let natural = match message.tool_calls().next() {
            Some(_) => Stop::ToolCalls,
            None => Stop::End,
        };
        Self {
            model: model.filter(|model| !model.is_empty()),
            message,
            stop: stop.unwrap_or(natural),
            usage,
        }
    }

    /// Its reasoning, if `api` produced it.
    pub(crate) fn reasoning(&self, api: Api) -> impl Iterator<Item = &Value> {
        (self.message.content.iter()).filter_map(move |block| match block {
            Block::Reasoning(it) if it.api == api => Some(&it.raw),
            _ => None,
        })
    }
}

/// Parses a reply or a part of one, and prefers the server's own error to a parser's.
pub(crate) fn parse<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, ReplyError> {
    serde_json::from_slice(body)
        .map_err(|it| ReplyError::reported_or(body, format!("the reply {}", json::fault(&it))))
}

/// Fails if an `error` field holds an error.
pub(crate) fn check(error: &Value) -> Result<(), ReplyError> {
    error_in(error).map_or(Ok(()), |error| Err(ReplyError::Api(error)))
}

/// The body with U+FFFD for each half of a surrogate pair that stands alone, which a server leaves
/// when it cuts a text inside a character.
pub fn mend_surrogates(body: &[u8]) -> Cow<'_, [u8]> {
    let half = |at: usize| {
        let digits = body.get(at..at + 6)?.strip_prefix(b"\\u")?;
        let unit = u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()?;
        (0xd800..0xe000).contains(&unit).then_some(unit < 0xdc00)
    };
    let (mut mended, mut at) = (Cow::Borrowed(body), 0);
    while let Some(next) = body.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += next;
        at += match (half(at), half(at + 6)) {
            (Some(true), Some(false)) => 12,
            (Some(_), _) => {
                mended.to_mut()[at + 2..at + 6].copy_from_slice(b"fffd");
                6
            }
            (None, _) => 2,
        };
    }
    mended
}

/// OpenAI's usage, in either API's spelling. Its input includes the cached tokens.
#[derive(Deserialize)]
pub(crate) struct OpenAiUsage {
    prompt_tokens: Option<u64>,
    input_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    output_tokens: Option<u64>,
    total_tokens: Option<u64>,
    prompt_tokens_details: Option<InputDetails>,
    input_tokens_details: Option<InputDetails>,
}

#[derive(Default, Deserialize)]
struct InputDetails {
    cached_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
}

impl OpenAiUsage {
    pub(crate) fn buckets(self, service_tier: &Value) -> Option<Usage> {
        // No prompt has zero tokens: a server that says so did not count.
        let input = (self.prompt_tokens.or(self.input_tokens)).filter(|&input| input > 0)?;
        let details = self.prompt_tokens_details.or(self.input_tokens_details);
        let details = details.unwrap_or_default();
        let cache_read = details.cached_tokens.unwrap_or(0).min(input);
        let cache_write = (details.cache_write_tokens.unwrap_or(0)).min(input - cache_read);
        // Gemini bills its thinking, but counts it only in the total.
        let beyond_input = self.total_tokens.and_then(|total| total.checked_sub(input));
        Some(Usage {
            input: input - cache_read - cache_write,
            cache_read,
            cache_write,
            output: (self.completion_tokens.or(self.output_tokens)).max(beyond_input)?,
            surcharges: Surcharges {
                priority: service_tier == "priority",
                ..Surcharges::default()
            },
        })
    }
}
