//! The parts of reading a reply that all APIs share.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;

use crate::error::error_in;
use crate::thinking::split_thinking;
use crate::{Api, Block, Message, Reply, ReplyError, Role, Stop, Usage, json};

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
            Block::Reasoning(reasoning) if reasoning.api == api => Some(&reasoning.raw),
            _ => None,
        })
    }
}

/// Parses a reply or a part of one, and prefers the server's own error to a parser's.
pub(crate) fn parse<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, ReplyError> {
    serde_json::from_slice(body).map_err(|error| {
        ReplyError::reported_or(body, format!("the reply {}", json::fault(&error)))
    })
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
