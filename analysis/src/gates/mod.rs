//! Conditions that hold a release.

use serde::{Deserialize, Serialize};

/// TODO.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GateDesign {}

/// TODO.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gate {}

/// TODO.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Breach {}

#[derive(Clone, Debug, Default)]
pub(crate) struct GateTally {}

impl GateTally {
    pub fn add_event(&mut self, _study: &crate::Study, _event: usize, _rows: &[crate::TrialRow]) {}
}

pub(crate) fn conclude(
    _tally: &crate::Tally,
    _instruments: &[crate::measure::Instrument],
    _summary: &mut crate::Summary,
) {
}

pub(crate) fn layout(_document: &mut crate::Document, _summary: &crate::Summary) {}
