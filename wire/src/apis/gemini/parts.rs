//! The model's own parts, and their thought signatures.
//!
//! A call keeps its signature in `extra`, as it does on Gemini's Chat endpoint. A text's signature
//! is kept as reasoning of the form `{"thoughtSignature": ...}`, just before the text.

use serde_json::{Value, json};

use crate::apis::alternating::{arguments_object, arguments_text};
use crate::json::{as_text, without_nulls};
use crate::{Api, Block, Reasoning, ToolCall};

pub(super) const SIGNATURE: &str = "thoughtSignature";

/// Reads what the model wrote. An answer may come in several parts, cut anywhere, so texts are joined.
pub(super) fn read_parts(parts: &[Value]) -> Vec<Block> {
    let reasoning = |raw| {
        Block::Reasoning(Reasoning {
            api: Api::Gemini,
            raw,
        })
    };
    let mut blocks = Vec::new();
    let mut open: Option<(usize, String)> = None;
    let close = |blocks: &mut Vec<Block>, open: Option<(usize, String)>| {
        if let Some((place, text)) = open {
            blocks.insert(place, Block::Text(text.into()));
        }
    };
    for part in parts {
        let signature = part.get(SIGNATURE).filter(|signature| !signature.is_null());
        match (
            part["text"].as_str().filter(|_| part["thought"] != true),
            &mut open,
        ) {
            (Some(""), _) => blocks.extend(signature.map(|_| reasoning(part.clone()))),
            (Some(text), Some((_, whole))) => {
                whole.push_str(text);
                blocks.extend(signature.map(|own| reasoning(json!({"text": "", SIGNATURE: own}))));
            }
            (Some(text), None) => {
                blocks.extend(signature.map(|own| reasoning(json!({SIGNATURE: own}))));
                open = Some((blocks.len(), text.to_owned()));
            }
            (None, _) if part["functionCall"].is_object() => {
                close(&mut blocks, open.take());
                let call = &part["functionCall"];
                blocks.push(Block::ToolCall(ToolCall {
                    id: as_text(&call["id"]).into(),
                    name: as_text(&call["name"]).into(),
                    arguments: arguments_text(&call["args"]).into(),
                    extra: signature.map(|own| json!({"google": {"thought_signature": own}})),
                }));
            }
            // Thoughts and unknown kinds of part are no answer, and are sent back unchanged.
            (None, _) => blocks.push(reasoning(part.clone())),
        }
    }
    close(&mut blocks, open);
    blocks
}

/// Writes what the model wrote, with each signature on its own part.
#[derive(Default)]
pub(super) struct PartWriter {
    pub parts: Vec<Value>,
}

impl PartWriter {
    pub fn text(&mut self, text: &str) {
        let is_bare_signature = |part: &&mut Value| {
            part.as_object()
                .is_some_and(|fields| fields.keys().eq([SIGNATURE]))
        };
        match self.parts.last_mut().filter(is_bare_signature) {
            Some(signed) => signed["text"] = text.into(),
            None => self.parts.push(json!({"text": text})),
        }
    }

    pub fn reasoning(&mut self, raw: &Value) {
        self.parts.extend(raw.is_object().then(|| raw.clone()));
    }

    /// `id` and `name` are those to send, which may differ from the logged ones.
    pub fn call(&mut self, call: &ToolCall, id: Option<&str>, name: &str) {
        let args = arguments_object(&call.arguments);
        self.parts.push(without_nulls(json!({
            "functionCall": without_nulls(json!({"id": id, "name": name, "args": args})),
            SIGNATURE: call.extra.as_ref().map(|extra| &extra["google"]["thought_signature"]),
        })));
    }
}
