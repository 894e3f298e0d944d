//! What a row holds about a trial's searches and citations.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The counts behind a trial's retrieval scores. A field is `None` if the event does not log it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RetrievalRow {
    /// How many results its search gave. A replay makes no search.
    pub results: Option<u64>,
    /// How many documents are judged relevant, if its ranking was scored.
    pub relevant: Option<u64>,
    /// Whether one of those is in the top k.
    pub hit: Option<bool>,
    /// Whether the other log has another `relevant` or `answerable` for this event.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub judged_differently: bool,
    pub citations: Option<Citations>,
    pub abstained: Option<bool>,
    pub answerable: Option<bool>,
}

/// Cited documents, each counted once in an answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Citations {
    /// All of them.
    pub total: u64,
    /// Those that were never retrieved.
    pub not_retrieved: u64,
    /// Those that were retrieved, and are not among the relevant ones of a judged query.
    pub not_relevant: u64,
}
