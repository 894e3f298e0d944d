//! What reading a reply involves, whatever its API.

use serde::Deserialize;
use serde_json::Value;

use crate::error::error_in;
use crate::{Api, Block, Message, Reasoning, Reply, ReplyError, Role, Stop, Usage, json};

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

/// Turns a leading `<think>` block into reasoning, kept as a string. One that never closes was cut
/// off, and is all reasoning.
pub(crate) fn split_thinking(content: &mut Vec<Block>, api: Api) {
    let first_text = content.iter().enumerate().find_map(|(at, it)| match it {
        Block::Text(text) => Some((at, text)),
        _ => None,
    });
    let Some((at, text)) = first_text.filter(|(_, it)| it.trim_start().starts_with("<think>"))
    else {
        return;
    };
    let answer = text
        .split_once("</think>")
        .map_or("", |(_, answer)| answer.trim_start());
    let raw = text.strip_suffix(answer).unwrap_or_default().into();
    let answer = (!answer.is_empty()).then(|| Block::Text(answer.into()));
    let thinking = Block::Reasoning(Reasoning { api, raw });
    content.splice(at..=at, [thinking].into_iter().chain(answer));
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
    pub(crate) fn buckets(self) -> Option<Usage> {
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
        })
    }
}
