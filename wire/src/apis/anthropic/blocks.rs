//! The content blocks that requests, replies and streams share.

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::{Api, Block, Reasoning};

pub(crate) fn reasoning(raw: Value) -> Block {
    let api = Api::Anthropic;
    Block::Reasoning(Reasoning { api, raw })
}

/// A call's arguments, which this API takes only as an object.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Input<'a> {
    Object(&'a RawValue),
    Empty {},
    Other { raw_arguments: &'a str },
}

impl<'a> Input<'a> {
    pub fn new(arguments: &'a str) -> Self {
        match serde_json::from_str::<&RawValue>(arguments) {
            Ok(raw) if raw.get().starts_with('{') => Self::Object(raw),
            _ if arguments.trim().is_empty() => Self::Empty {},
            _ => Self::Other {
                raw_arguments: arguments,
            },
        }
    }
}

/// A block of a reply. Its input stays as the model wrote it.
#[derive(Serialize)]
pub(super) struct ReplyBlock<'a> {
    #[serde(flatten)]
    pub fields: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Input<'a>>,
}

/// The body of a reply.
#[derive(Serialize)]
pub(super) struct ReplyBody<'a> {
    #[serde(flatten)]
    pub fields: Map<String, Value>,
    pub content: Vec<ReplyBlock<'a>>,
}
