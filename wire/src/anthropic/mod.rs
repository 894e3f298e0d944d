//! Anthropic Messages.

mod reply;
mod request;
mod serve;
mod stream;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

pub(crate) use reply::read_reply;
pub(crate) use request::prompt;
pub(crate) use serve::{read_prompt_cache, write_reply, write_stream};
pub(crate) use stream::Assembly;

/// A call's arguments, which this API takes only as an object.
#[derive(Serialize)]
#[serde(untagged)]
enum Input<'a> {
    Object(&'a RawValue),
    Empty {},
    Other { raw_arguments: &'a str },
}

impl<'a> Input<'a> {
    fn new(arguments: &'a str) -> Self {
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
struct ReplyBlock<'a> {
    #[serde(flatten)]
    fields: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<Input<'a>>,
}

/// The body of a reply.
#[derive(Serialize)]
struct ReplyBody<'a> {
    #[serde(flatten)]
    fields: Map<String, Value>,
    content: Vec<ReplyBlock<'a>>,
}
