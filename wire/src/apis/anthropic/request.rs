//! Writes a request.

use serde::Serialize;
use serde_json::Value;

use super::blocks::Input;
use crate::json::Content;
use crate::prepared::Prepared;
use crate::turns::{CallResult, Piece, Step, Turn};
use crate::{Media, MediaKind, PromptCache, Role};

/// Sent where the API would refuse empty content.
const EMPTY: &str = "(empty)";

#[derive(Serialize)]
struct Prompt<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    anthropic_version: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Marked<Tool<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<Blocks<'a>>,
    messages: Vec<Message<'a>>,
}

type Blocks<'a> = Content<'a, Marked<Block<'a>>>;

/// Something that may carry a cache breakpoint.
#[derive(Serialize)]
struct Marked<T> {
    #[serde(flatten)]
    item: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<CacheControl>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum CacheControl {
    Ephemeral,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    input_schema: Option<&'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    strict: Option<bool>,
}

#[derive(Serialize)]
struct Message<'a> {
    role: &'static str,
    content: Blocks<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text {
        text: &'a str,
    },
    Image {
        source: Source<'a>,
    },
    Document {
        source: Source<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        title: Option<&'a str>,
    },
    ToolUse {
        id: &'a str,
        name: &'a str,
        input: Input<'a>,
    },
    ToolResult {
        tool_use_id: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        content: Option<Blocks<'a>>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
    },
    #[serde(untagged)]
    Reasoning(&'a Value),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Source<'a> {
    Base64 { media_type: &'a str, data: &'a str },
    Url { url: &'a str },
}

/// A cloud takes the `version` in the body, and not in a header.
pub(crate) fn write_request(prepared: &Prepared, version: Option<&str>) -> Vec<u8> {
    let cache = prepared.hints.prompt_cache;
    let mut system = Vec::new();
    let mut turns = &prepared.turns[..];
    while let [
        Turn::Prompt(Role::System | Role::Developer, pieces),
        rest @ ..,
    ] = turns
    {
        system.extend(piece_blocks(pieces));
        turns = rest;
    }
    let tools = prepared.tools.iter().map(|tool| Tool {
        name: tool.name,
        description: tool.description,
        input_schema: tool.parameters.as_deref(),
        strict: tool.strict,
    });
    let caches_prefix = cache != PromptCache::Off;
    let last_tool = tools.len().checked_sub(1);
    let breakpoint = last_tool.filter(|_| caches_prefix && system.is_empty());
    prepared.flat_body(Prompt {
        anthropic_version: version,
        tools: mark(tools, breakpoint),
        system: (!system.is_empty()).then(|| content(system, caches_prefix)),
        messages: messages(turns, cache),
    })
}

fn messages<'a>(turns: &'a [Turn<'a>], cache: PromptCache) -> Vec<Message<'a>> {
    let mut merged: Vec<(Role, Vec<Block>)> = Vec::with_capacity(turns.len());
    for turn in turns {
        let (role, mut blocks) = match turn {
            Turn::Prompt(_, pieces) => (Role::User, piece_blocks(pieces).collect::<Vec<_>>()),
            Turn::Assistant(steps) => (Role::Assistant, steps.iter().filter_map(step).collect()),
            Turn::Results(results) => (Role::User, results.iter().map(result).collect()),
        };
        match merged.last_mut() {
            Some((last, earlier)) if *last == role => earlier.append(&mut blocks),
            _ if !blocks.is_empty() => merged.push((role, blocks)),
            // Without the user's turn, the assistant's turn before it would become a prefill.
            _ if matches!(turn, Turn::Prompt(Role::User, _)) => merged.push((role, blocks)),
            _ => {}
        }
    }
    let count = merged.len();
    let message = |(index, (role, mut blocks)): (usize, (Role, Vec<Block<'a>>))| {
        if blocks.is_empty() {
            blocks.push(Block::Text { text: EMPTY });
        }
        Message {
            role: role.name(),
            content: match cache {
                _ if index + 1 < count => content(blocks, false),
                PromptCache::Opening(_) => Content::Parts(mark(blocks.into_iter(), Some(0))),
                _ => content(blocks, cache == PromptCache::Conversation),
            },
        }
    };
    merged.into_iter().enumerate().map(message).collect()
}

fn content(blocks: Vec<Block<'_>>, cached: bool) -> Blocks<'_> {
    if let ([Block::Text { text }], false) = (&blocks[..], cached) {
        return Content::Plain((*text).into());
    }
    // Thinking cannot carry a breakpoint.
    let last = (blocks.iter()).rposition(|block| !matches!(block, Block::Reasoning(_)));
    Content::Parts(mark(blocks.into_iter(), last.filter(|_| cached)))
}

fn mark<T>(items: impl Iterator<Item = T>, breakpoint: Option<usize>) -> Vec<Marked<T>> {
    let mark = |(index, item)| Marked {
        item,
        cache_control: (Some(index) == breakpoint).then_some(CacheControl::Ephemeral),
    };
    items.enumerate().map(mark).collect()
}

fn piece_blocks<'a>(pieces: &[Piece<'a>]) -> impl Iterator<Item = Block<'a>> {
    pieces.iter().filter_map(|piece| match *piece {
        Piece::Text(words) => text(words),
        Piece::Media(item) => Some(media(item)),
    })
}

/// The API refuses text that is only white space.
fn text(text: &str) -> Option<Block<'_>> {
    (!text.trim_start().is_empty()).then_some(Block::Text { text })
}

fn media(media: &Media) -> Block<'_> {
    let source = match media.inline() {
        Some((media_type, data)) => Source::Base64 { media_type, data },
        None => Source::Url { url: &media.url },
    };
    let title = media.name.as_deref();
    match media.kind {
        MediaKind::Image => Block::Image { source },
        MediaKind::File => Block::Document { source, title },
    }
}

fn step<'a>(step: &'a Step<'a>) -> Option<Block<'a>> {
    match step {
        Step::Text(words) => text(words),
        Step::Reasoning(raw) => raw.is_object().then_some(Block::Reasoning(raw)),
        Step::Call(call) => Some(Block::ToolUse {
            id: &call.id,
            name: &call.name,
            input: Input::new(call.arguments),
        }),
    }
}

fn result<'a>(result: &'a CallResult<'a>) -> Block<'a> {
    let mut blocks: Vec<_> = piece_blocks(&result.content()).collect();
    // A result may be empty, but an error may not.
    if blocks.is_empty() && result.is_error {
        blocks.push(Block::Text { text: EMPTY });
    }
    Block::ToolResult {
        tool_use_id: &result.id,
        content: (!blocks.is_empty()).then(|| content(blocks, false)),
        is_error: result.is_error,
    }
}
