//! OpenAI Responses.
//!
//! An assistant message's `phase` must go back with it, so it is kept as reasoning of the form
//! `{"type": "message", "phase": ...}`, just before the message's text.

mod input;
mod reply;
mod request;
mod serve;

use serde_json::{Value, json};

use crate::{Api, Block, Reasoning};

pub(crate) use input::read_input;
pub(crate) use reply::{read_reply, take_event};
pub(crate) use request::prompt;
pub(crate) use serve::{write_reply, write_stream};

fn reasoning(raw: Value) -> Block {
    let api = Api::OpenAiResponses;
    Block::Reasoning(Reasoning { api, raw })
}

fn phase_block(phase: &str) -> Block {
    reasoning(json!({"type": "message", "phase": phase}))
}

fn phase_of(raw: &Value) -> Option<&str> {
    raw["phase"].as_str().filter(|_| raw["type"] == "message")
}
