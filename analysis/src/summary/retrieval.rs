//! The counts of searches, citations and abstentions in a summary.

use reenact_records::Citations;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What retrieval gave each arm.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Retrieval {
    /// In the order of the summary's arms.
    pub arms: Vec<ArmRetrieval>,
    /// Events for which the two logs differ in `relevant` or `answerable`.
    pub judged_differently: u64,
}

/// One arm's counts, over all its trials.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ArmRetrieval {
    /// The arm's name.
    pub arm: String,
    /// Its searches. A replay makes none.
    pub searches: u64,
    /// Those that gave nothing.
    pub no_results: Queries,
    /// Those whose ranking was scored.
    pub judged: u64,
    /// The judged ones for which no document is relevant, so that every score is 0.
    pub none_relevant: u64,
    /// The judged ones with no relevant document in the top k.
    pub no_hit: Queries,
    /// Those with a hit where the baseline has none.
    pub rescued: Queries,
    /// Those with none where the baseline has one.
    pub lost: Queries,
    /// Its answers that were searched for citations.
    pub answers: u64,
    /// Those that cite something.
    pub citing: u64,
    /// What they cite.
    pub citations: Citations,
    /// Its answers that abstain.
    pub abstained: u64,
    /// Its answers to questions that can be answered, which should not abstain.
    pub answerable: Abstentions,
    /// Its answers to those that cannot, which should.
    pub unanswerable: Abstentions,
}

/// Some queries.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Queries {
    /// How many.
    pub count: u64,
    /// The ids of up to ten.
    pub ids: Vec<String>,
}

/// Answers to one kind of question.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Abstentions {
    /// All of them.
    pub total: u64,
    /// Those that abstain.
    pub abstained: u64,
}
