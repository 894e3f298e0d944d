//! OpenAI Chat Completions, and the servers that copy it.
//!
//! Reasoning is kept as an object of the message's fields that hold it, or as the text of a
//! `<think>` block.

mod reply;
mod request;
mod serve;
mod stream;

use serde_json::{Map, Value};

use crate::{Api, Block, Reasoning, json};

pub(crate) use reply::read_reply;
pub(crate) use request::prompt;
pub(crate) use serve::{call_value, write_reply, write_stream};
pub(crate) use stream::Assembly;

/// Where compatible servers put reasoning and its signatures.
const REASONING_KEYS: [&str; 4] = [
    "reasoning_content",
    "reasoning",
    "reasoning_details",
    "extra_content",
];

/// The reasoning in a message whose fields `field` looks up.
pub(crate) fn reasoning_in<'a>(field: impl Fn(&str) -> Option<&'a Value>) -> Option<Block> {
    let fields: Map<_, _> = REASONING_KEYS
        .into_iter()
        .filter_map(|key| Some((key, field(key).filter(|it| !json::is_blank(it))?)))
        .map(|(key, value)| (key.into(), value.clone()))
        .collect();
    (!fields.is_empty()).then(|| {
        Block::Reasoning(Reasoning {
            api: Api::OpenAiChat,
            raw: fields.into(),
        })
    })
}

/// The message fields that kept reasoning goes back as.
fn reasoning_fields(raw: &Value) -> impl Iterator<Item = (&'static str, &Value)> {
    let field = |key| Some((key, raw.get(key)?));
    REASONING_KEYS.into_iter().filter_map(field)
}

/// The key under which an event keeps its `reasoning_content`. Only a server that needs it gets it.
const LOGGED: &str = "logged";

/// Leaves only what an event keeps of this reasoning, and says whether there is any.
pub(crate) fn keep_as_logged(reasoning: &mut Reasoning) -> bool {
    let text = reasoning
        .raw
        .get("reasoning_content")
        .filter(|it| it.is_string());
    let kept = text.map(|text| serde_json::json!({LOGGED: text}));
    kept.map(|kept| reasoning.raw = kept).is_some()
}

pub(crate) fn logged_reasoning(block: &Block) -> Option<&Value> {
    match block {
        Block::Reasoning(it) => it.raw.get(LOGGED),
        _ => None,
    }
}
