//! Gates as written, and the critical rules that each trial is held to.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GateSettings {}

#[derive(Debug, Default)]
pub struct Rules {}

impl Rules {
    pub fn resolve(_experiment: &crate::Experiment) -> Result<Self, crate::Error> {
        Ok(Self {})
    }

    /// Sees each sampled event while planning; in a comparison, those of both logs.
    pub fn survey(&mut self, _event: &reenact_events::Event) {}

    /// Checks the slices and gates against the rest of the plan, and puts them in the study.
    pub fn design(
        _experiment: &crate::Experiment,
        _recipe: &crate::plan::Recipe,
        _study: &mut reenact_analysis::Study,
    ) -> Result<(), crate::Error> {
        Ok(())
    }

    /// Called once the row is scored. `event` is the one that this arm's answer belongs to.
    pub fn check(
        &self,
        _event: &reenact_events::Event,
        _answer: Option<&str>,
        _row: &mut reenact_analysis::TrialRow,
    ) {
    }
}
