//! Joins a stream's chunks into a reply's body. Each chunk is a reply with the next parts, and no
//! event marks the end.

use serde_json::{Value, json};

use super::parts::SIGNATURE;
use super::reply::is_blocked;
use crate::assembly::{Assembly, Progress};
use crate::reply::{check, parse};
use crate::{Params, json};

#[derive(Default)]
pub(super) struct Stream {
    /// The latest of each field, of the reply and of its candidate.
    reply: Params,
    candidate: Params,
    parts: Vec<Value>,
}

impl Assembly for Stream {
    fn take(&mut self, data: &[u8]) -> Progress {
        let mut chunk: Params = parse(data)?;
        check(chunk.get("error").unwrap_or(&Value::Null))?;
        let candidates = chunk.shift_remove("candidates").unwrap_or_default();
        for part in json::items(&candidates[0]["content"]["parts"]) {
            self.add(part);
        }
        let fields = candidates[0].as_object().into_iter().flatten();
        let fields = fields.filter(|(key, value)| *key != "content" && !value.is_null());
        (self.candidate).extend(fields.map(|(key, value)| (key.clone(), value.clone())));
        self.reply
            .extend(chunk.into_iter().filter(|(_, value)| !value.is_null()));
        Ok(None)
    }

    fn body_at_end(&self) -> Option<Vec<u8>> {
        let mut body = Value::from(self.reply.clone());
        if !is_blocked(&body) {
            self.candidate.get("finishReason")?;
            let mut candidate = Value::from(self.candidate.clone());
            candidate["content"] = json!({"role": "model", "parts": self.parts});
            body["candidates"] = json!([candidate]);
        }
        Some(json::to_bytes(&body, 1024))
    }
}

impl Stream {
    /// A piece of text continues the text before it, unless either is signed.
    fn add(&mut self, part: &Value) {
        let is_plain = |part: &Value| part["text"].is_string() && part.get(SIGNATURE).is_none();
        match (self.parts.last_mut(), part["text"].as_str()) {
            (Some(last), Some(piece))
                if is_plain(last) && is_plain(part) && last["thought"] == part["thought"] =>
            {
                json::append(&mut last["text"], piece);
            }
            _ => self.parts.push(part.clone()),
        }
    }
}
