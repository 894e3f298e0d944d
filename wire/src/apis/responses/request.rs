//! Writes a request.

use serde::Serialize;
use serde_json::Value;

use super::reasoning::phase_of;
use crate::definitions::ToolDefinition;
use crate::json::{Content, is_blank};
use crate::prepared::Prepared;
use crate::turns::{Piece, Step, Turn, plain_text};
use crate::{MediaKind, Role};

#[derive(Serialize)]
struct Prompt<'a> {
    /// Always false: by default the provider keeps the conversation.
    store: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    input: Vec<Item<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Tool<'a> {
    Function(&'a ToolDefinition<'a>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    Message {
        role: &'static str,
        content: Content<'a, Part<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        phase: Option<&'a str>,
    },
    FunctionCall {
        call_id: &'a str,
        name: &'a str,
        arguments: &'a str,
    },
    FunctionCallOutput {
        call_id: &'a str,
        output: Content<'a, Part<'a>>,
    },
    #[serde(untagged)]
    Reasoning(&'a Value),
}

#[derive(Serialize)]
#[serde(tag = "type")]
enum Part<'a> {
    #[serde(rename = "input_text")]
    Text { text: &'a str },
    #[serde(rename = "input_image")]
    Image { image_url: &'a str, detail: &'a str },
    #[serde(rename = "input_file")]
    InlineFile {
        filename: &'a str,
        file_data: &'a str,
    },
    #[serde(rename = "input_file")]
    LinkedFile { file_url: &'a str },
}

pub(super) fn write_request(prepared: &Prepared) -> Vec<u8> {
    let Prepared { turns, tools, .. } = prepared;
    let mut input = Vec::with_capacity(turns.len());
    for turn in turns {
        match turn {
            Turn::Prompt(role, pieces) => input.push(Item::Message {
                role: role.name(),
                content: content(pieces),
                phase: None,
            }),
            Turn::Assistant(steps) => input.extend(assistant(steps)),
            Turn::Results(results) => {
                input.extend(results.iter().map(|result| Item::FunctionCallOutput {
                    call_id: &result.id,
                    output: content(&result.content()),
                }));
            }
        }
    }
    prepared.flat_body(Prompt {
        store: false,
        tools: tools.iter().map(Tool::Function).collect(),
        input,
    })
}

fn assistant<'a>(steps: &'a [Step]) -> Vec<Item<'a>> {
    let mut items = Vec::with_capacity(steps.len());
    let mut phase = None;
    for step in steps {
        match step {
            Step::Text(text) => items.push(Item::Message {
                role: Role::Assistant.name(),
                content: Content::Plain((*text).into()),
                phase: phase.take(),
            }),
            Step::Call(call) => items.push(Item::FunctionCall {
                call_id: &call.id,
                name: &call.name,
                arguments: call.arguments,
            }),
            Step::Reasoning(raw) if phase_of(raw).is_some() => phase = phase_of(raw),
            Step::Reasoning(raw) if stands_alone(raw) => items.push(Item::Reasoning(raw)),
            Step::Reasoning(_) => {}
        }
    }
    // The API refuses reasoning that no message or call follows.
    while matches!(items.last(), Some(Item::Reasoning(_))) {
        items.pop();
    }
    items
}

/// The provider stores nothing, so it refuses reasoning that is only an id.
fn stands_alone(raw: &Value) -> bool {
    let is_only_id = raw["type"] == "reasoning"
        && is_blank(&raw["encrypted_content"])
        && is_blank(&raw["content"]);
    raw.is_object() && !is_only_id
}

fn content<'a>(pieces: &[Piece<'a>]) -> Content<'a, Part<'a>> {
    let part = |piece: &Piece<'a>| match *piece {
        Piece::Text(text) => Part::Text { text },
        Piece::Media(media) if media.kind == MediaKind::Image => Part::Image {
            image_url: &media.url,
            detail: media.detail.as_deref().unwrap_or("auto"),
        },
        Piece::Media(media) if media.inline().is_some() => Part::InlineFile {
            filename: media.file_name(),
            file_data: &media.url,
        },
        Piece::Media(media) => Part::LinkedFile {
            file_url: &media.url,
        },
    };
    let parts = || Content::Parts(pieces.iter().map(part).collect());
    plain_text(pieces).map_or_else(parts, Content::Plain)
}
