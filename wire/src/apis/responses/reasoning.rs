//! An assistant message's `phase` must go back with it, so it is kept as reasoning of the form
//! `{"type": "message", "phase": ...}`, just before the message's text.

use serde_json::{Value, json};

use crate::{Api, Block, Reasoning};

pub(crate) fn reasoning(raw: Value) -> Block {
    let api = Api::OpenAiResponses;
    Block::Reasoning(Reasoning { api, raw })
}

pub(crate) fn phase_block(phase: &str) -> Block {
    reasoning(json!({"type": "message", "phase": phase}))
}

pub(crate) fn phase_of(raw: &Value) -> Option<&str> {
    raw["phase"].as_str().filter(|_| raw["type"] == "message")
}
