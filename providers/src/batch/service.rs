//! The table that holds everything particular to one provider's batch service.

use std::collections::BTreeMap;

use reenact_wire::Api;
use serde_json::Value;
use serde_json::value::RawValue;

use super::item::Item;
use super::status::Batch;
use crate::http::Http;
use crate::scrub::Scrubber;

/// Raw values, so that numbers and the order of a schema's keys stay as a direct call has them.
pub(crate) type Fields<'a> = BTreeMap<String, &'a RawValue>;

/// What one batch may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BatchLimits {
    pub requests: usize,
    /// The most bytes, as sent.
    pub bytes: usize,
    /// Whether all its requests must name the same model.
    pub one_model: bool,
}

pub(crate) struct BatchService {
    pub limits: BatchLimits,
    /// What comes before, between and after the entries of a batch.
    pub framing: [&'static str; 3],
    /// Encodes one entry from its id and the fields of its request.
    pub entry: fn(Api, &str, Fields) -> serde_json::Result<Vec<u8>>,
    /// Whether `batches` is under the API's own path, and not directly under the base URL.
    pub is_under_api_path: bool,
    /// For a service that takes its entries as an uploaded file: the body that submits a batch,
    /// given the file's id and the batch's tag.
    pub submission: Option<fn(Api, &str, &str) -> Value>,
    pub has_tags: bool,
    /// The query parameter that asks for the next page of batches.
    pub cursor: &'static str,
    /// Gives `None` if the object is not a batch.
    pub read_batch: fn(&Value, &Scrubber) -> Option<Batch>,
    /// Reads a line of results. It gives `None` if the line names no request.
    pub read_item: fn(&Http, &[u8]) -> Option<Item>,
}
