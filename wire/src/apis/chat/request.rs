//! Writes a request.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Serialize;
use serde_json::{Value, json};

use super::reasoning::{LOGGED, reasoning_fields};
use crate::definitions::ToolDefinition;
use crate::json::Content;
use crate::prepared::Prepared;
use crate::turns::{CallResult, Piece, Step, Turn, join, plain_text};
use crate::{Dialect, MediaKind, Role};

#[derive(Serialize)]
struct Prompt<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    messages: Vec<Message<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream_options: Option<StreamOptions>,
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    function: &'a ToolDefinition<'a>,
}

#[derive(Default, Serialize)]
struct Message<'a> {
    role: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<&'a str>,
    content: Option<Content<'a, Part<'a>>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Call<'a>>,
    #[serde(flatten)]
    reasoning: BTreeMap<&'static str, &'a Value>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Call<'a> {
    id: &'a str,
    function: Function<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<&'a Value>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    arguments: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    Text { text: &'a str },
    ImageUrl { image_url: Image<'a> },
    File { file: File<'a> },
}

#[derive(Serialize)]
struct Image<'a> {
    url: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<&'a str>,
}

#[derive(Serialize)]
struct File<'a> {
    filename: &'a str,
    file_data: &'a str,
}

/// What Gemini takes in place of a signature, on a call that another model made.
static UNSIGNED: LazyLock<Value> =
    LazyLock::new(|| json!({"google": {"thought_signature": "skip_thought_signature_validator"}}));

/// What DeepSeek and Kimi take in place of reasoning that was not logged.
static NO_REASONING: LazyLock<Value> = LazyLock::new(|| json!(" "));

pub(super) fn write_request(prepared: &Prepared) -> Vec<u8> {
    let Prepared {
        turns,
        tools,
        dialect,
        hints,
        ..
    } = prepared;
    let mut messages = Vec::with_capacity(turns.len());
    for turn in turns {
        match turn {
            Turn::Prompt(role, pieces) => messages.push(message(*role, pieces)),
            Turn::Assistant(steps) => messages.push(assistant(steps, dialect)),
            Turn::Results(results) => {
                messages.extend(results.iter().map(result));
                // A tool message holds only text.
                let media = results.iter().flat_map(|result| result.media);
                let media: Vec<_> = media.map(Piece::Media).collect();
                if !media.is_empty() {
                    messages.push(message(Role::User, &media));
                }
            }
        }
    }
    prepared.flat_body(Prompt {
        tools: tools.iter().map(|function| Tool { function }).collect(),
        messages,
        stream_options: hints.stream.then_some(StreamOptions {
            include_usage: true,
        }),
    })
}

fn message<'a>(role: Role, pieces: &[Piece<'a>]) -> Message<'a> {
    let parts = || Content::Parts(pieces.iter().copied().map(part).collect());
    Message {
        role: role.name(),
        content: Some(plain_text(pieces).map_or_else(parts, Content::Plain)),
        ..Message::default()
    }
}

fn part(piece: Piece<'_>) -> Part<'_> {
    match piece {
        Piece::Text(text) => Part::Text { text },
        Piece::Media(media) if media.kind == MediaKind::Image => Part::ImageUrl {
            image_url: Image {
                url: &media.url,
                detail: media.detail.as_deref(),
            },
        },
        Piece::Media(media) => Part::File {
            file: File {
                filename: media.file_name(),
                file_data: &media.url,
            },
        },
    }
}

fn assistant<'a>(steps: &'a [Step], dialect: &Dialect) -> Message<'a> {
    let mut message = Message {
        role: Role::Assistant.name(),
        ..Message::default()
    };
    let (mut thinking, mut texts) = (String::new(), Vec::new());
    for step in steps {
        match step {
            Step::Text(text) => texts.push(*text),
            Step::Reasoning(Value::String(text)) => thinking.push_str(text),
            Step::Reasoning(raw) => message.reasoning.extend(reasoning_fields(raw)),
            Step::Call(call) => message.tool_calls.push(Call {
                id: &call.id,
                function: Function {
                    name: &call.name,
                    arguments: call.arguments,
                },
                extra_content: call
                    .logged
                    .extra
                    .as_ref()
                    .or_else(|| dialect.needs_signed_calls.then(|| &*UNSIGNED)),
            }),
        }
    }
    if dialect.needs_reasoning {
        let logged = steps.iter().find_map(|step| match step {
            Step::Reasoning(raw) => raw.get(LOGGED),
            _ => None,
        });
        (message.reasoning.entry("reasoning_content")).or_insert(logged.unwrap_or(&NO_REASONING));
    }
    let mut text = join(&texts);
    if !thinking.is_empty() {
        text = (thinking + &text).into();
    }
    // Content may be null only beside calls.
    if !text.is_empty() || message.tool_calls.is_empty() {
        message.content = Some(Content::Plain(text));
    }
    message
}

fn result<'a>(result: &'a CallResult) -> Message<'a> {
    Message {
        tool_call_id: Some(&result.id),
        ..message(Role::Tool, &[Piece::Text(result.text)])
    }
}
