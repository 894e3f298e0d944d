//! The requests of one batch, encoded and kept within the provider's limits.

use std::collections::HashSet;

use bytes::Bytes;
use reenact_wire::Api;

use super::service::{BatchLimits, Fields};
use crate::apis::batch_service;

const MAX_ID_CHARS: usize = 64;

/// The provider's published limits, taking a megabyte as 1,000,000 bytes.
pub fn limits(api: Api) -> BatchLimits {
    let unlimited = BatchLimits {
        requests: usize::MAX,
        bytes: usize::MAX,
        one_model: false,
    };
    batch_service(api).map_or(unlimited, |service| service.limits)
}

/// Why a request was not added to a draft, which is left as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DraftError {
    /// The request belongs in a new draft.
    #[error("the batch is full")]
    Full,
    /// It would not fit an empty draft either.
    #[error("the request is larger than a whole batch may be")]
    TooLarge,
    /// Its id or its body is not one that a batch can carry.
    #[error("{0}")]
    Invalid(String),
}

/// A batch that has not been sent. It holds logged text, so it has no `Debug`.
#[derive(Clone)]
pub struct Draft {
    api: Api,
    limits: BatchLimits,
    ids: HashSet<String>,
    model: Option<String>,
    framing: [&'static str; 3],
    encoded: Vec<u8>,
}

impl Draft {
    /// An empty draft under the provider's limits.
    pub fn new(api: Api) -> Self {
        Self::within(api, limits(api))
    }

    /// An empty draft under other limits.
    pub fn within(api: Api, limits: BatchLimits) -> Self {
        let framing = batch_service(api).map_or([""; 3], |service| service.framing);
        Self {
            api,
            limits,
            ids: HashSet::new(),
            model: None,
            framing,
            encoded: framing[0].into(),
        }
    }

    /// Adds the body of a direct call, without the fields that ask for a stream.
    pub fn push(&mut self, id: &str, body: &[u8]) -> Result<(), DraftError> {
        self.check_id(id)?;
        let (entry, model) = encode(self.api, id, body)
            .map_err(|_| DraftError::Invalid("the request is not a JSON object".into()))?;
        let [start, between, end] = self.framing;
        if start.len() + entry.len() + end.len() > self.limits.bytes {
            return Err(DraftError::TooLarge);
        }
        if !self.is_empty() {
            if self.len() >= self.limits.requests
                || self.bytes() + between.len() + entry.len() > self.limits.bytes
                || (self.limits.one_model && model != self.model)
            {
                return Err(DraftError::Full);
            }
            self.encoded.extend(between.as_bytes());
        }
        self.encoded.extend(entry);
        self.ids.insert(id.to_owned());
        self.model = model;
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// Its size as sent.
    pub fn bytes(&self) -> usize {
        self.encoded.len() + self.framing[2].len()
    }

    /// The encoded entries, to send as a request's body or to upload as a file.
    pub(super) fn finish(mut self) -> Bytes {
        self.encoded.extend(self.framing[2].as_bytes());
        self.encoded.into()
    }

    fn check_id(&self, id: &str) -> Result<(), DraftError> {
        let allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
        let fault = if !(1..=MAX_ID_CHARS).contains(&id.len()) || !id.chars().all(allowed) {
            "is not 1 to 64 letters, digits, hyphens or underscores"
        } else if self.ids.contains(id) {
            "is in the batch already"
        } else {
            return Ok(());
        };
        Err(DraftError::Invalid(format!("the id {id:?} {fault}")))
    }
}

/// One request on one line, and the model that it names.
fn encode(api: Api, id: &str, body: &[u8]) -> serde_json::Result<(Vec<u8>, Option<String>)> {
    let mut fields: Fields = serde_json::from_slice(body)?;
    fields.remove("stream");
    fields.remove("stream_options");
    let model = fields.get("model").map(|name| name.get().to_owned());
    let mut line = match batch_service(api) {
        Some(service) => (service.entry)(api, id, fields)?,
        // The draft will be refused as a whole, with advice to run without batches.
        None => Vec::new(),
    };
    // A bare line break in JSON is always between tokens, so it can go.
    line.retain(|byte| !matches!(byte, b'\n' | b'\r'));
    Ok((line, model))
}
