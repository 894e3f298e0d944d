//! A request after the repairs and translations that all APIs share.

use serde::Serialize;

use crate::definitions::ToolDefinition;
use crate::turns::Turn;
use crate::{Block, Dialect, Hints, Params, Request, json};

pub(crate) struct Prepared<'a> {
    pub request: &'a Request,
    pub dialect: &'a Dialect,
    pub hints: Hints,
    pub settings: Params,
    pub turns: Vec<Turn<'a>>,
    pub tools: Vec<ToolDefinition<'a>>,
}

#[derive(Serialize)]
struct FlatBody<'a, Prompt> {
    model: &'a str,
    #[serde(flatten)]
    settings: &'a Params,
    #[serde(flatten)]
    prompt: Prompt,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stream: bool,
}

#[derive(Serialize)]
struct NestedBody<'a> {
    model: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stream: bool,
    #[serde(flatten)]
    fields: &'a Params,
}

impl Prepared<'_> {
    /// A body that has the model, the settings and the prompt's fields side by side.
    pub fn flat_body(&self, prompt: impl Serialize) -> Vec<u8> {
        let body = FlatBody {
            model: &self.request.model,
            settings: &self.settings,
            prompt,
            stream: self.hints.stream,
        };
        json::to_bytes(&body, likely_size(self.request))
    }

    /// A body for an API that is told by its path what model to use and whether to stream. Both
    /// come first, where [`route`](crate::route) takes them off.
    pub fn nested_body(&self, fields: &Params) -> Vec<u8> {
        let body = NestedBody {
            model: &self.request.model,
            stream: self.hints.stream,
            fields,
        };
        json::to_bytes(&body, likely_size(self.request))
    }
}

/// A capacity that fits most bodies, so that a long one is not copied into a buffer twice its size.
fn likely_size(request: &Request) -> usize {
    let size = |block: &Block| match block {
        Block::Text(text) => text.len(),
        Block::Media(media) => media.url.len(),
        Block::ToolCall(call) => call.arguments.len(),
        Block::ToolResult(result) => result.text.len(),
        Block::Reasoning(_) => 0,
    };
    let blocks = request.messages.iter().flat_map(|message| &message.content);
    let content: usize = blocks.map(|block| size(block) + 96).sum();
    content + content / 16 + 512 * (request.tools.len() + 1)
}
