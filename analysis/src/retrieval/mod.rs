//! What retrieval gave each arm.

use serde::{Deserialize, Serialize};

/// TODO.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RetrievalRow {}

/// TODO.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Retrieval {}

#[derive(Clone, Debug, Default)]
pub(crate) struct RetrievalTally {}

impl RetrievalTally {
    pub fn add_event(&mut self, _study: &crate::Study, _event: usize, _rows: &[crate::TrialRow]) {}
}

pub(crate) fn conclude(
    _tally: &crate::Tally,
    _instruments: &[crate::measure::Instrument],
    _summary: &mut crate::Summary,
) {
}

pub(crate) fn layout(_document: &mut crate::Document, _summary: &crate::Summary) {}

/// Whether this retrieval score is only shown, and gives no finding.
pub(crate) fn is_only_shown(_name: &str) -> bool {
    false
}
