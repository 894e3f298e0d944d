//! Joins a stream's events into a reply's body.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::mem::take;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::blocks::{Input, ReplyBlock, ReplyBody};
use crate::assembly::{Assembly, Progress, ended_early};
use crate::reply::{check, parse};
use crate::{ReplyError, json};

type Fields = Map<String, Value>;

#[derive(Clone, Default)]
pub(crate) struct Stream {
    message: Fields,
    /// Each block, with the JSON of its input so far.
    blocks: BTreeMap<u64, (Fields, String)>,
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(rename = "type", borrow, default)]
    kind: Cow<'a, str>,
    #[serde(default)]
    index: u64,
    message: Option<Value>,
    content_block: Option<Fields>,
    delta: Option<Fields>,
    usage: Option<Fields>,
    #[serde(default)]
    error: Value,
}

impl Assembly for Stream {
    fn take(&mut self, data: &[u8]) -> Progress {
        let event: Event = parse(data)?;
        check(&event.error)?;
        let delta = event.delta.unwrap_or_default();
        match (&*event.kind, event.message) {
            ("message_start", Some(Value::Object(message))) => self.message = message,
            ("content_block_start", _) => {
                let block = event.content_block.unwrap_or_default();
                self.blocks.insert(event.index, (block, String::new()));
            }
            ("content_block_delta", _) => self.extend_block(event.index, delta)?,
            ("message_delta", _) => {
                self.message.extend(delta);
                self.update_usage(event.usage.unwrap_or_default());
            }
            ("message_stop", _) => return self.body().map(Some),
            ("error", _) => return Err(ReplyError::reported_or(data, "the stream failed")),
            _ => {}
        }
        Ok(None)
    }

    fn early_body(&self) -> Option<Vec<u8>> {
        self.message
            .get("stop_reason")
            .filter(|reason| !reason.is_null())?;
        self.clone().body().ok()
    }

    fn held(&self) -> usize {
        let block = |(fields, input): &(Fields, String)| {
            size_of::<Fields>() + json::memory_size_of_fields(fields) + input.len()
        };
        json::memory_size_of_fields(&self.message) + self.blocks.values().map(block).sum::<usize>()
    }
}

impl Stream {
    fn extend_block(&mut self, index: u64, delta: Fields) -> Result<(), ReplyError> {
        let (block, input) = self.blocks.get_mut(&index).ok_or_else(|| {
            ReplyError::Malformed("the stream adds to a block that it never started".into())
        })?;
        for (key, piece) in delta {
            match (key.as_str(), piece) {
                ("partial_json", Value::String(piece)) => input.push_str(&piece),
                ("text" | "thinking", Value::String(piece)) => {
                    json::append(block.entry(key).or_insert(Value::Null), &piece);
                }
                ("signature", signature) => drop(block.insert(key, signature)),
                _ => {}
            }
        }
        Ok(())
    }

    /// The counts are cumulative, so each replaces the one before.
    fn update_usage(&mut self, counts: Fields) {
        for (key, count) in counts.into_iter().filter(|(_, count)| !count.is_null()) {
            let usage = self.message.entry("usage").or_insert(Value::Null);
            if usage.is_null() || usage.is_object() {
                usage[key] = count;
            }
        }
    }

    fn body(&mut self) -> Result<Vec<u8>, ReplyError> {
        let mut fields = take(&mut self.message);
        fields.shift_remove("content");
        let cut_off = match fields.get("stop_reason") {
            None | Some(Value::Null) => return Err(ended_early()),
            Some(reason) => reason == "max_tokens",
        };
        let content = self.blocks.values_mut().map(|(block, arguments)| {
            let input = (!arguments.is_empty()).then(|| {
                block.shift_remove("input");
                match Input::new(arguments) {
                    Input::Other { .. } if cut_off => Input::Empty {},
                    input => input,
                }
            });
            let fields = take(block);
            ReplyBlock { fields, input }
        });
        let content = content.collect();
        Ok(json::to_bytes(&ReplyBody { fields, content }, 1024))
    }
}
