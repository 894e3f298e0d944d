//! What every gate is decided from, and how it can come out.

use crate::measure::Instrument;
use crate::slices::SliceConclusion;
use crate::summary::{Stage, Summary, withheld};
use crate::tally::Tally;
use crate::verdict::conclusion::Conclusion;

/// What is known when the gates are decided.
pub struct GateInputs<'a> {
    pub tally: &'a Tally,
    pub instruments: &'a [Instrument],
    pub summary: &'a Summary,
    /// In the order of the arms.
    pub conclusions: &'a [Option<Conclusion>],
    pub slices: &'a [SliceConclusion],
}

pub enum GateOutcome {
    Passed(String),
    Undecided(String),
    Failed(Failure),
}

pub struct Failure {
    pub message: String,
    pub stage: Stage,
    pub count: u64,
    pub events: Vec<String>,
    pub in_baseline: Option<u64>,
}

impl GateInputs<'_> {
    /// The indexes of the arms that gates apply to: all but the control and the combinations.
    pub fn arms(&self) -> impl Iterator<Item = usize> {
        (1..self.summary.arms.len()).filter(|&at| !self.summary.arms[at].combination)
    }

    /// The events that only the candidate's log has, which no gate could check.
    pub fn unpaired_events(&self) -> u64 {
        let comparison = self.summary.comparison.as_ref();
        comparison.map_or(0, |comparison| comparison.pairing.only_candidate)
    }

    pub fn instrument(&self, name: &str) -> Option<&Instrument> {
        self.instruments
            .iter()
            .find(|instrument| instrument.name() == name)
    }

    /// Why this arm's scores on this instrument are not a result, if they are not.
    pub fn withheld(&self, arm: usize, instrument: &str) -> Option<String> {
        let Summary { checks, ending, .. } = self.summary;
        withheld(checks, &self.summary.arms[arm].name, instrument, ending)
    }
}

/// The instrument that a gate names, if it had something to measure.
pub fn watched<'a>(inputs: &'a GateInputs, arm: usize, metric: &str) -> Option<&'a Instrument> {
    inputs.instrument(metric).filter(|instrument| {
        let own = &instrument.arms[arm].metric;
        own.finding.is_some() && own.applies()
    })
}
