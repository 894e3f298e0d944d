//! What retrieval gave each arm, and what its answers made of it.
//!
//! The scores are in each row's `scores`, and get effects and findings as any other does. This
//! module counts the queries behind them, and lays both out.

mod counts;
mod layout;

use serde::{Deserialize, Serialize};

use crate::score::{
    ABSTENTION, CITATION_CORRECTNESS, CONTEXT_PRECISION, HIT_AT, MRR, NDCG_AT, RECALL_AT,
};
pub use counts::{Abstentions, ArmRetrieval, Citations, Queries, Retrieval};
pub(crate) use counts::{RetrievalTally, conclude};
pub(crate) use layout::layout;

/// In the order of the report. The scores of a ranking come first.
const NAMES: [&str; 7] = [
    RECALL_AT,
    NDCG_AT,
    MRR,
    CONTEXT_PRECISION,
    HIT_AT,
    CITATION_CORRECTNESS,
    ABSTENTION,
];

/// What stands behind a trial's retrieval scores. What its event does not tell is `None`.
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
    /// What its answer cites.
    pub citations: Option<Citations>,
    /// Whether its answer abstains.
    pub abstained: Option<bool>,
    /// Whether its question can be answered.
    pub answerable: Option<bool>,
}

/// The entry of [`NAMES`] that a score has, whatever its k.
fn kind(name: &str) -> Option<&'static str> {
    let stem = crate::instrument::without_k(name)?;
    NAMES.into_iter().find(|known| *known == stem)
}
