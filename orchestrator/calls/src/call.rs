//! One call to a model, and what comes of it.

use std::borrow::Cow;
use std::time::Duration;

use reenact_cache::{Draw, Entry, Key, KeyParts};
use reenact_plan::Model;
use reenact_runfolder::Label;
use reenact_wire::{Hints, Reply, Request, read_reply, write_request};

use crate::hints::CacheOutlook;

/// One call to make.
pub struct ModelCall<'a> {
    pub model: &'a Model,
    pub request: &'a Request,
    pub draw: Draw,
    pub label: Label<'a>,
    pub outlook: CacheOutlook,
}

impl ModelCall<'_> {
    /// The request's body without hints, and its cache key.
    pub fn keyed(&self, fresh: Option<&str>) -> (Vec<u8>, Key) {
        let provider = &self.model.provider;
        let body = write_request(self.request, &self.model.dialect, Hints::default());
        let key = Key::new(KeyParts {
            api: provider.api.name(),
            endpoint: &provider.endpoint,
            body: &body,
            draw: &self.draw,
            fresh: self.label.purpose.fresh(fresh),
        });
        (body, key)
    }

    /// Reads the reply that was stored for it.
    pub fn read(&self, key: Key, entry: &Entry) -> Result<Answer, CallError> {
        read_reply(self.model.provider.api, entry.body.as_bytes())
            .map(|reply| Answer::new(key, reply, entry))
            .map_err(|_| CallError::Failed("the stored reply cannot be read".into()))
    }
}

/// A reply, whether new or stored.
pub struct Answer {
    pub key: Key,
    pub reply: Reply,
    /// The latency of the original call, unless that was batched.
    pub latency_ms: Option<f64>,
    /// When it was first received, in seconds since 1970.
    pub time: i64,
    /// Whether the provider was just asked to put this conversation in its prompt cache.
    pub is_prompt_cached: bool,
}

impl Answer {
    pub fn new(key: Key, reply: Reply, entry: &Entry) -> Self {
        Self {
            key,
            reply,
            latency_ms: entry.latency_us.map(|micros| micros as f64 / 1000.0),
            time: entry.time,
            is_prompt_cached: false,
        }
    }
}

#[derive(Clone, Debug)]
pub enum CallError {
    /// The call will not be tried again, and its trial is unscored for this reason.
    Failed(Cow<'static, str>),
    /// The run is stopping, so the call is left for the next run.
    Stopped,
}

/// The cache entry for a reply that has just arrived.
pub fn new_entry(mut body: String, latency: Option<Duration>) -> Entry {
    // In JSON a raw line break is only spacing, and the journal needs one line for each call.
    if body.contains('\n') || body.contains('\r') {
        body = body.replace(['\n', '\r'], " ");
    }
    Entry {
        body,
        latency_us: latency.and_then(|latency| u64::try_from(latency.as_micros()).ok()),
        time: jiff::Timestamp::now().as_second(),
    }
}
