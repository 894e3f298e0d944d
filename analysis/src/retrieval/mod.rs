//! What retrieval gave each arm, and what its answers made of it.
//!
//! The scores are in each row's `scores`, and get effects and findings as any other does. This
//! module counts the queries behind them, and lays both out.

pub(crate) mod counts;

use reenact_records::{
    ABSTENTION, CITATION_CORRECTNESS, CONTEXT_PRECISION, HIT_AT, MRR, NDCG_AT, RECALL_AT, without_k,
};

/// In the order of the report. The scores of a ranking come first.
pub const NAMES: [&str; 7] = [
    RECALL_AT,
    NDCG_AT,
    MRR,
    CONTEXT_PRECISION,
    HIT_AT,
    CITATION_CORRECTNESS,
    ABSTENTION,
];

/// The entry of [`NAMES`] that a score has, whatever its k.
pub fn kind(name: &str) -> Option<&'static str> {
    let stem = without_k(name)?;
    NAMES.into_iter().find(|known| *known == stem)
}
