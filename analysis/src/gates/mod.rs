//! Conditions that hold a release.
//!
//! `critical` holds the rules that one event is enough to break, and `verdict` the gate that follows
//! the verdict. `worse` and `floor` hold the gates on one instrument, which share the level that
//! `level` sets. `losses` finds the events behind a failure.

mod critical;
mod design;
mod floor;
mod layout;
mod level;
mod losses;
mod result;
mod verdict;
mod worse;

pub use critical::broken_by;
pub use design::{Breach, BreachKind, GateDesign, Rule};
pub(crate) use layout::layout;
pub(crate) use level::could_show_a_loss;
pub use result::{Gate, GateStatus, Stage};

use crate::measure::Instrument;
use crate::slices::SliceRuling;
use crate::verdict::Ruling;
use crate::{Study, Summary, Tally, TrialRow};

/// A gate names no more events than this.
const MOST_EVENTS: usize = 20;

#[derive(Clone, Debug, Default)]
pub(crate) struct GateTally {
    /// By gate, then by arm.
    rules: Vec<Vec<critical::Record>>,
    losses: losses::Ledger,
}

impl GateTally {
    pub fn add_event(&mut self, study: &Study, _event: usize, rows: &[TrialRow]) {
        let by_arm = || vec![critical::Record::default(); study.arms.len()];
        self.rules.resize_with(study.gates.len(), by_arm);
        for (gate, records) in study.gates.iter().zip(&mut self.rules) {
            if gate.rule.is_critical() {
                critical::add_event(study, gate, rows, records);
            }
        }
        if study.gates.iter().any(|gate| !gate.rule.is_critical()) {
            self.losses.add_event(study, rows);
        }
    }
}

/// What is known when the gates are decided.
struct Case<'a> {
    tally: &'a Tally,
    instruments: &'a [Instrument],
    summary: &'a Summary,
    /// In the order of the arms.
    rulings: &'a [Option<Ruling>],
    slices: &'a [SliceRuling],
}

/// How a gate came out for one arm.
enum Decision {
    Passed(String),
    Undecided(String),
    Failed(Failure),
}

struct Failure {
    message: String,
    stage: Stage,
    count: u64,
    events: Vec<String>,
    in_baseline: Option<u64>,
}

/// Fills in the summary's gates, and adds what they decided to its headline.
pub(crate) fn conclude(
    tally: &Tally,
    instruments: &[Instrument],
    rulings: &[Option<Ruling>],
    slices: &[SliceRuling],
    summary: &mut Summary,
) {
    let case = Case {
        tally,
        instruments,
        summary,
        rulings,
        slices,
    };
    let level = level::overall(&case);
    let mut gates = Vec::new();
    for arm in case.arms() {
        for (at, design) in tally.study.gates.iter().enumerate() {
            let decision = match &design.rule {
                Rule::Worse { metric: None } => verdict::decide(&case, arm),
                Rule::Worse {
                    metric: Some(metric),
                } => worse::decide(&case, arm, metric, level),
                Rule::Floor { metric, min } => floor::decide(&case, arm, metric, *min, level),
                _ => critical::decide(&case, arm, at),
            };
            gates.push(case.gate(design, arm, decision));
        }
    }
    summary.gates = gates;
    summary.headline = layout::headline(summary);
}

impl Case<'_> {
    /// The places of the arms that gates judge: all but the first and the combinations.
    fn arms(&self) -> impl Iterator<Item = usize> {
        (1..self.summary.arms.len()).filter(|&at| !self.summary.arms[at].combination)
    }

    fn instrument(&self, name: &str) -> Option<&Instrument> {
        self.instruments.iter().find(|it| it.name() == name)
    }

    /// Why this arm's scores on this instrument are not a result, if they are not.
    fn withheld(&self, arm: usize, instrument: &str) -> Option<String> {
        let Summary { checks, ending, .. } = self.summary;
        crate::findings::withheld(checks, &self.summary.arms[arm].name, instrument, ending)
    }

    fn gate(&self, design: &GateDesign, arm: usize, decision: Decision) -> Gate {
        let plain = |status, message| Gate {
            name: design.name.clone(),
            arm: self.summary.arms[arm].name.clone(),
            status,
            stage: None,
            message,
            count: None,
            events: Vec::new(),
            in_baseline: None,
        };
        // A broken rule stays broken, but a test that is read early can be read until it trips.
        let is_final = matches!(decision, Decision::Failed(_)) && design.rule.is_critical();
        match decision {
            _ if !self.summary.complete && !is_final => plain(
                GateStatus::Undecided,
                "The run stopped before its last event.".to_owned(),
            ),
            Decision::Passed(message) => plain(GateStatus::Passed, message),
            Decision::Undecided(message) => plain(GateStatus::Undecided, message),
            Decision::Failed(failure) => Gate {
                stage: Some(failure.stage),
                count: Some(failure.count),
                events: failure.events,
                in_baseline: failure.in_baseline,
                ..plain(GateStatus::Failed, failure.message)
            },
        }
    }
}
