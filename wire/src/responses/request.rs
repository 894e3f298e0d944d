//! Writes a request's prompt.

use serde::Serialize;
use serde_json::Value;

use super::phase_of;
use crate::json::{Content, is_blank};
use crate::offer::Offer;
use crate::turns::{Said, Step, Turn, plain_text};
use crate::{MediaKind, Role};

#[derive(Serialize)]
pub(crate) struct Prompt<'a> {
    /// Always false: by default the provider keeps the conversation.
    store: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    input: Vec<Item<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Tool<'a> {
    Function(&'a Offer<'a>),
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

pub(crate) fn prompt<'a>(turns: &'a [Turn], tools: &'a [Offer]) -> Prompt<'a> {
    let mut input = Vec::with_capacity(turns.len());
    for turn in turns {
        match turn {
            Turn::Prompt(role, said) => input.push(Item::Message {
                role: role.name(),
                content: content(said),
                phase: None,
            }),
            Turn::Assistant(steps) => input.extend(assistant(steps)),
            Turn::Results(answers) => {
                input.extend(answers.iter().map(|answer| Item::FunctionCallOutput {
                    call_id: &answer.id,
                    output: content(&answer.content()),
                }));
            }
        }
    }
    Prompt {
        store: false,
        tools: tools.iter().map(Tool::Function).collect(),
        input,
    }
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
    // The API refuses reasoning that leads to nothing.
    while matches!(items.last(), Some(Item::Reasoning(_))) {
        items.pop();
    }
    items
}

/// With nothing stored, reasoning that is only an id refers to nothing, and is refused.
fn stands_alone(raw: &Value) -> bool {
    let is_only_id = raw["type"] == "reasoning"
        && is_blank(&raw["encrypted_content"])
        && is_blank(&raw["content"]);
    raw.is_object() && !is_only_id
}

fn content<'a>(said: &[Said<'a>]) -> Content<'a, Part<'a>> {
    let part = |said: &Said<'a>| match *said {
        Said::Text(text) => Part::Text { text },
        Said::Media(media) if media.kind == MediaKind::Image => Part::Image {
            image_url: &media.url,
            detail: media.detail.as_deref().unwrap_or("auto"),
        },
        Said::Media(media) if media.inline().is_some() => Part::InlineFile {
            filename: media.file_name(),
            file_data: &media.url,
        },
        Said::Media(media) => Part::LinkedFile {
            file_url: &media.url,
        },
    };
    let parts = || Content::Parts(said.iter().map(part).collect());
    plain_text(said).map_or_else(parts, Content::Plain)
}
