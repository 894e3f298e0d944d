//! Joins a stream's chunks into a reply's body.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::reasoning::REASONING_KEYS;
use super::reply::{Call, Message, read_stop};
use crate::assembly::{Assembly, Progress, ended_early};
use crate::json::{append, as_text, is_blank, memory_size, memory_size_of_fields, to_bytes};
use crate::reply::{check, parse};
use crate::{ReplyError, read_error};

#[derive(Clone, Default)]
pub(crate) struct Stream {
    id: Option<String>,
    created: Option<Value>,
    model: Option<String>,
    message: Map<String, Value>,
    calls: Vec<Value>,
    /// Which of `calls` each index is adding to.
    open_calls: HashMap<Option<u64>, usize>,
    finish_reason: Option<String>,
    usage: Option<Value>,
    service_tier: Option<Value>,
}

#[derive(Deserialize)]
struct Chunk {
    id: Option<String>,
    created: Option<Value>,
    model: Option<String>,
    choices: Option<Vec<Choice>>,
    usage: Option<Value>,
    service_tier: Option<Value>,
    #[serde(default)]
    error: Value,
}

#[derive(Deserialize)]
struct Choice {
    index: Option<u64>,
    delta: Option<Message>,
    finish_reason: Option<String>,
    #[serde(default)]
    error: Value,
}

impl Assembly for Stream {
    fn take(&mut self, data: &[u8]) -> Progress {
        if data == b"[DONE]" {
            return self.body().map(Some);
        }
        let chunk: Chunk = parse(data)?;
        check(&chunk.error)?;
        if chunk.choices.is_none()
            && let Some(error) = read_error(data)
        {
            return Err(ReplyError::Api(error));
        }
        update(&mut self.id, chunk.id);
        update(&mut self.model, chunk.model);
        self.created = chunk.created.or(self.created.take());
        self.usage = chunk.usage.or(self.usage.take());
        self.service_tier = chunk.service_tier.or(self.service_tier.take());
        let choices = chunk.choices.into_iter().flatten();
        for choice in choices.filter(|choice| choice.index.unwrap_or(0) == 0) {
            check(&choice.error)?;
            read_stop(choice.finish_reason.as_deref())?;
            update(&mut self.finish_reason, choice.finish_reason);
            self.extend_message(choice.delta.unwrap_or_default())?;
        }
        Ok(None)
    }

    fn early_body(&self) -> Option<Vec<u8>> {
        self.finish_reason.as_ref()?;
        self.clone().body().ok()
    }

    fn held(&self) -> usize {
        memory_size_of_fields(&self.message) + self.calls.iter().map(memory_size).sum::<usize>()
    }
}

impl Stream {
    fn extend_message(&mut self, mut delta: Message) -> Result<(), ReplyError> {
        for (key, piece) in [
            ("content", Some(delta.text()?)),
            ("refusal", delta.refusal.take()),
        ] {
            if let Some(piece) = piece.filter(|piece| !piece.is_empty()) {
                append(self.message.entry(key).or_insert(Value::Null), &piece);
            }
        }
        for key in REASONING_KEYS {
            if let Some(piece) = delta
                .others
                .swap_remove(key)
                .filter(|piece| !is_blank(piece))
            {
                extend_reasoning(self.message.entry(key).or_insert(Value::Null), piece);
            }
        }
        for piece in delta.take_calls() {
            self.extend_call(piece);
        }
        Ok(())
    }

    fn extend_call(&mut self, piece: Call) {
        let function = piece.function.unwrap_or_default();
        let name = function.name.filter(|name| !name.is_empty());
        // Gemini gives parallel calls one index or none, and perhaps no ids. Its calls come whole.
        let continues = |&at: &usize| {
            let call = &self.calls[at];
            name.is_none()
                || call["function"]["name"] == ""
                || if is_blank(&piece.id) {
                    !is_complete(&call["function"]["arguments"]) || is_blank(&function.arguments)
                } else {
                    piece.id == call["id"]
                }
        };
        let open = self.open_calls.get(&piece.index).copied().filter(continues);
        let at = open.unwrap_or_else(|| {
            let function = json!({"name": "", "arguments": ""});
            self.calls
                .push(json!({"id": "", "type": "function", "function": function}));
            self.calls.len() - 1
        });
        self.open_calls.insert(piece.index, at);
        let call = &mut self.calls[at];
        if call["id"] == "" && !piece.id.is_null() {
            call["id"] = piece.id;
        }
        if let Some(name) = name {
            call["function"]["name"] = name.into();
        }
        let arguments = as_text(&function.arguments);
        append(&mut call["function"]["arguments"], &arguments);
        if let Some(extra) = piece.extra_content {
            call["extra_content"] = extra;
        }
    }

    fn body(&mut self) -> Result<Vec<u8>, ReplyError> {
        let finish_reason = self.finish_reason.as_ref().ok_or_else(ended_early)?;
        let mut message = json!({"role": "assistant", "content": null});
        for (key, value) in std::mem::take(&mut self.message) {
            message[key] = value;
        }
        if !self.calls.is_empty() {
            message["tool_calls"] = std::mem::take(&mut self.calls).into();
        }
        let mut body = json!({
            "id": self.id,
            "object": "chat.completion",
            "created": self.created,
            "model": self.model,
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": self.usage,
        });
        if let Some(tier) = self.service_tier.take() {
            body["service_tier"] = tier;
        }
        Ok(to_bytes(&body, 1024))
    }
}

fn update(kept: &mut Option<String>, new: Option<String>) {
    *kept = new.filter(|new| !new.is_empty()).or(kept.take());
}

fn is_complete(arguments: &Value) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(&as_text(arguments)).is_ok()
}

fn extend_reasoning(whole: &mut Value, piece: Value) {
    match (whole, piece) {
        (whole, Value::String(piece)) => append(whole, &piece),
        (Value::Array(details), Value::Array(pieces)) => {
            for piece in pieces {
                extend_details(details, piece);
            }
        }
        (whole, piece) => *whole = piece,
    }
}

/// OpenRouter streams each text or summary of `reasoning_details` in pieces, its signature last.
fn extend_details(details: &mut Vec<Value>, piece: Value) {
    let continues = |last: &&mut Value| {
        matches!(
            piece["type"].as_str(),
            Some("reasoning.text" | "reasoning.summary")
        ) && last["type"] == piece["type"]
            && last["index"] == piece["index"]
            && is_blank(&last["signature"])
    };
    match (details.last_mut().filter(continues), piece) {
        (Some(last), Value::Object(fields)) => {
            for (key, value) in fields.into_iter().filter(|(_, value)| !is_blank(value)) {
                match key.as_str() {
                    "text" | "summary" => append(&mut last[key], &as_text(&value)),
                    _ => last[key] = value,
                }
            }
        }
        (_, piece) => details.push(piece),
    }
}
