//! Scoring what a pipeline retrieved.

use serde::{Deserialize, Serialize};

/// The `[retrieval]` table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RetrievalSettings {}

#[derive(Debug, Default)]
pub struct RetrievalScorer {}

impl RetrievalScorer {
    pub fn resolve(_experiment: &crate::Experiment) -> Result<Self, crate::Error> {
        Ok(Self {})
    }

    /// The names of the scores that it can give.
    pub fn metrics(&self) -> Vec<String> {
        Vec::new()
    }

    /// `event` is the one that this arm's answer belongs to. In a comparison `other` is its twin in
    /// the other log, whose judgments serve where it has none; in a replay there is none.
    pub fn score(
        &self,
        _event: &reenact_events::Event,
        _other: Option<&reenact_events::Event>,
        _answer: Option<&str>,
        _row: &mut reenact_analysis::TrialRow,
    ) {
    }
}
