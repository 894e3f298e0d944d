//! Conditions that hold a release.
//!
//! `critical` holds the rules that one event is enough to break, and `verdict` the gate that follows
//! the verdict. `worse` and `floor` hold the gates on one instrument, which share the level that
//! `level` sets. `losses` finds the events behind a failure.

pub(crate) mod critical;
mod floor;
pub(crate) mod level;
mod losses;
pub(crate) mod result;
mod verdict;
mod worse;

use reenact_document::{counted, gather, list};
use reenact_records::{GateDesign, Rule, Study, TrialRow};

use self::critical::Record;
use self::losses::Ledger;
use self::result::{Gate, GateStatus, Stage};
use crate::findings;
use crate::measure::Instrument;
use crate::slices::verdicts::SliceRuling;
use crate::summary::Summary;
use crate::tally::Tally;
use crate::verdict::rules::Ruling;

/// A gate names no more events than this.
const MOST_EVENTS: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct GateTally {
    /// By gate, then by arm.
    rules: Vec<Vec<Record>>,
    losses: Ledger,
}

impl GateTally {
    pub fn add_event(&mut self, study: &Study, _event: usize, rows: &[TrialRow]) {
        let by_arm = || vec![Record::default(); study.arms.len()];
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
pub struct Case<'a> {
    tally: &'a Tally,
    instruments: &'a [Instrument],
    summary: &'a Summary,
    /// In the order of the arms.
    rulings: &'a [Option<Ruling>],
    slices: &'a [SliceRuling],
}

/// How a gate came out for one arm.
pub enum Decision {
    Passed(String),
    Undecided(String),
    Failed(Failure),
}

pub struct Failure {
    message: String,
    stage: Stage,
    count: u64,
    events: Vec<String>,
    in_baseline: Option<u64>,
}

/// Fills in the summary's gates, and adds what they decided to its headline.
pub fn conclude(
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
    summary.headline = headline(summary);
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
        findings::withheld(checks, &self.summary.arms[arm].name, instrument, ending)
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

/// The summary's headline, with what the gates decided.
pub fn headline(summary: &Summary) -> String {
    let findings = &summary.headline;
    // A run that stopped says so first, and holds nothing until it goes on.
    let has_failed = |gate: &Gate| gate.status == GateStatus::Failed;
    if summary.gates.is_empty() || !(summary.complete || summary.gates.iter().any(has_failed)) {
        return findings.clone();
    }
    if !summary.is_held() {
        return format!("{findings} Every gate passed.");
    }
    let with = |status, verb: &str| {
        let gates = summary.gates.iter().filter(|gate| gate.status == status);
        let names = gather(gates.map(|gate| (gate.name.as_str(), ())));
        let names: Vec<&str> = names.into_iter().map(|named| named.0).collect();
        let count = counted(names.len() as u64, "gate");
        (!names.is_empty()).then(|| format!("{count} {verb} ({})", names.join("; ")))
    };
    let causes = [
        with(GateStatus::Failed, "failed"),
        with(GateStatus::Undecided, "could not be decided"),
    ];
    let causes: Vec<String> = causes.into_iter().flatten().collect();
    format!("{findings} The release is held: {}.", list(&causes))
}
