//! Reasoning is kept as an object of the message's fields that hold it, or as the text of a
//! `<think>` block. Logs are written in this API's form, so they use this too.

use serde_json::{Map, Value};

use crate::{Api, Block, Reasoning, json};

pub(crate) const API: Api = Api::OpenAiChat;

/// Where compatible servers put reasoning and its signatures.
pub(crate) const REASONING_KEYS: [&str; 4] = [
    "reasoning_content",
    "reasoning",
    "reasoning_details",
    "extra_content",
];

/// The key under which an event keeps its `reasoning_content`. It is sent only to servers that need
/// it.
pub(crate) const LOGGED: &str = "logged";

/// The reasoning in a message whose fields `field` looks up.
pub(crate) fn reasoning_in<'a>(field: impl Fn(&str) -> Option<&'a Value>) -> Option<Block> {
    let fields: Map<_, _> = REASONING_KEYS
        .into_iter()
        .filter_map(|key| Some((key, field(key).filter(|value| !json::is_blank(value))?)))
        .map(|(key, value)| (key.into(), value.clone()))
        .collect();
    (!fields.is_empty()).then(|| {
        Block::Reasoning(Reasoning {
            api: API,
            raw: fields.into(),
        })
    })
}

/// The message fields that kept reasoning goes back as.
pub(crate) fn reasoning_fields(raw: &Value) -> impl Iterator<Item = (&'static str, &Value)> {
    let field = |key| Some((key, raw.get(key)?));
    REASONING_KEYS.into_iter().filter_map(field)
}

/// Reduces reasoning to the part that an event keeps, and says whether there is such a part.
pub(crate) fn keep_as_logged(reasoning: &mut Reasoning) -> bool {
    let text = reasoning
        .raw
        .get("reasoning_content")
        .filter(|text| text.is_string());
    let kept = text.map(|text| serde_json::json!({LOGGED: text}));
    kept.map(|kept| reasoning.raw = kept).is_some()
}

pub(crate) fn logged_reasoning(block: &Block) -> Option<&Value> {
    match block {
        Block::Reasoning(reasoning) => reasoning.raw.get(LOGGED),
        _ => None,
    }
}
