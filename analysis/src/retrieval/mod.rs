//! What retrieval gave each arm, and what its answers made of it.
//!
//! The scores are in each row's `scores`, and get effects and findings as any other does. This
//! module names them, counts the queries behind them, and lays both out.

mod counts;
mod layout;

use serde::{Deserialize, Serialize};

pub use counts::{Abstentions, ArmRetrieval, Citations, Queries, Retrieval};
pub(crate) use counts::{RetrievalTally, conclude};
pub(crate) use layout::layout;

/// With k after it: the share of the relevant documents that are in the top k.
pub const RECALL_AT: &str = "recall@";
/// With k after it: normalised discounted cumulative gain.
pub const NDCG_AT: &str = "ndcg@";
/// With k after it: 1 if the top k holds a relevant document.
pub const HIT_AT: &str = "hit@";
/// One over the rank of the first relevant document.
pub const MRR: &str = "mrr";
/// The share of the top k that is relevant.
pub const CONTEXT_PRECISION: &str = "context_precision";
/// The share of the cited documents that were retrieved and relevant.
pub const CITATION_CORRECTNESS: &str = "citation_correctness";
/// 1 if the answer abstains just when the question cannot be answered.
pub const ABSTENTION: &str = "abstention";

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
    let stem = match name.split_once('@') {
        Some((stem, k)) => k.parse::<u32>().ok().map(|_| &name[..=stem.len()])?,
        None => name,
    };
    NAMES.into_iter().find(|known| *known == stem)
}

/// Whether this is the name of a retrieval score, which no judge or scorer may take.
pub fn is_score(name: &str) -> bool {
    kind(name).is_some()
}

/// Whether it scores the search, and not the answer.
pub fn is_ranking(name: &str) -> bool {
    kind(name).is_some_and(|kind| ![CITATION_CORRECTNESS, ABSTENTION].contains(&kind))
}

/// Whether it gives no finding. Hits repeat recall more coarsely, and precision rises when a
/// pipeline merely returns less.
pub(crate) fn is_only_shown(name: &str) -> bool {
    matches!(kind(name), Some(HIT_AT | CONTEXT_PRECISION))
}
