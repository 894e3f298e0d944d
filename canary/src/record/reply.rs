//! Follows one reply as its bytes pass.

use reenact_wire::{Api, Block, Reply, ReplyError, StreamReader, read_reply};
use serde::Deserialize;

use super::digest::{Digest, Digester};
use super::memory::Lease;
use crate::apis;
use crate::counters::Dropped;

/// A reply's memory is measured each time this many more bytes have arrived.
const MEASURE_EVERY: usize = 32 << 10;

pub struct ReplyReader {
    api: Api,
    reader: StreamReader,
    lease: Lease,
    max_bytes: usize,
    length: Option<usize>,
    fed: usize,
    measured_at: usize,
}

pub struct ParsedReply {
    pub reply: Reply,
    /// The id by which a later call to Responses may name it.
    pub response: Option<String>,
    /// The size of its unstreamed body.
    pub bytes: usize,
}

impl ReplyReader {
    pub fn new(api: Api, length: Option<usize>, lease: Lease, max_bytes: usize) -> Self {
        Self {
            api,
            reader: StreamReader::new(api),
            lease,
            max_bytes,
            length,
            fed: 0,
            measured_at: 0,
        }
    }

    /// After an error the reader must not be used again.
    pub fn feed(&mut self, chunk: &[u8]) -> Result<(), Dropped> {
        self.reader.feed(chunk);
        self.fed += chunk.len();
        if self.fed - self.measured_at < MEASURE_EVERY {
            return Ok(());
        }
        self.measured_at = self.fed;
        match self.reader.held() {
            held if held > self.max_bytes => Err(Dropped::TooLarge),
            held if !self.lease.grow_to(held) => Err(Dropped::EventMemory),
            _ => Ok(()),
        }
    }

    /// Whether the client has all that it will wait for.
    pub fn is_over(&self) -> bool {
        self.reader.is_over() || self.length.is_some_and(|length| self.fed >= length)
    }

    /// Whether it is a stream that has not come to its last event.
    pub fn is_cut_short(&self) -> bool {
        self.reader.has_begun() && !self.reader.is_over()
    }

    /// The reply, if the model has stopped but its stream has not.
    pub fn early(&self) -> Option<ParsedReply> {
        ParsedReply::read(self.api, &self.reader.early_body()?).ok()
    }

    pub fn finish(self) -> Result<ParsedReply, ReplyError> {
        let early = self.early();
        match self.reader.finish() {
            Ok(body) => ParsedReply::read(self.api, &body),
            Err(error @ ReplyError::Malformed(_)) => early.ok_or(error),
            Err(error) => Err(error),
        }
    }
}

impl ParsedReply {
    fn read(api: Api, body: &[u8]) -> Result<Self, ReplyError> {
        #[derive(Deserialize)]
        struct Named {
            id: String,
        }
        let named = apis::stores_responses(api).then(|| serde_json::from_slice(body).ok());
        Ok(Self {
            reply: read_reply(api, body)?,
            response: named.flatten().map(|named: Named| named.id),
            bytes: body.len(),
        })
    }

    /// The ids of the calls that the client must answer, to Responses' free-form tools too.
    pub fn call_ids(&self) -> Vec<String> {
        let id = |block: &Block| match block {
            Block::ToolCall(call) => Some(call.id.clone()),
            Block::Reasoning(other) => other.raw["call_id"].as_str().map(String::from),
            _ => None,
        };
        self.reply.message.content.iter().filter_map(id).collect()
    }

    pub fn calls(&self, digester: &Digester) -> Vec<Digest> {
        let calls = self.reply.message.tool_calls();
        (calls.map(|call| digester.call(&call.name, &call.arguments))).collect()
    }
}
