//! Decides the gates, which are the conditions that hold a release.
//!
//! `critical` has the rules that a single event can fail, and `verdict` the gate on the verdict.
//! `worse` and `floor` have the gates on one instrument, whose significance level `level` sets.
//! `losses` finds the events behind a failure. `serving` has the gates on cost and latency.

mod critical;
mod floor;
mod inputs;
mod level;
mod losses;
mod serving;
mod verdict;
mod worse;

use reenact_document::{counted, gather, list};
use reenact_records::{GateDesign, Rule};

use self::inputs::{GateInputs, GateOutcome};
use crate::measure::Instrument;
use crate::slices::SliceConclusion;
use crate::summary::{Gate, GateStatus, Summary};
use crate::tally::Tally;
use crate::tally::serving::Figure;
use crate::verdict::conclusion::Conclusion;

/// Fills in the summary's gates, and adds what they decided to its headline.
pub fn conclude(
    tally: &Tally,
    instruments: &[Instrument],
    conclusions: &[Option<Conclusion>],
    slices: &[SliceConclusion],
    summary: &mut Summary,
) {
    let inputs = GateInputs {
        tally,
        instruments,
        summary,
        conclusions,
        slices,
    };
    let level = level::overall(&inputs);
    let mut gates = Vec::new();
    for arm in inputs.arms() {
        for (at, design) in tally.study.gates.iter().enumerate() {
            let decision = match &design.rule {
                Rule::Worse { metric: None } => verdict::decide(&inputs, arm),
                Rule::Worse {
                    metric: Some(metric),
                } => worse::decide(&inputs, arm, metric, level),
                Rule::Floor { metric, min } => floor::decide(&inputs, arm, metric, *min, level),
                Rule::Cost { limit } => serving::decide(&inputs, arm, Figure::MeanCost, *limit),
                Rule::Latency { limit, percentile } => {
                    serving::decide(&inputs, arm, Figure::Latency(percentile / 100.0), *limit)
                }
                _ => critical::decide(&inputs, arm, at),
            };
            gates.push(inputs.gate(design, arm, decision));
        }
    }
    summary.gates = gates;
    summary.headline = headline(summary);
}

impl GateInputs<'_> {
    fn gate(&self, design: &GateDesign, arm: usize, decision: GateOutcome) -> Gate {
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
        // More events cannot undo a broken rule. A statistical test must wait for the end, since
        // looking early raises false alarms.
        let is_final = matches!(decision, GateOutcome::Failed(_)) && design.rule.is_critical();
        match decision {
            _ if !self.summary.complete && !is_final => plain(
                GateStatus::Undecided,
                "The run stopped before its last event.".to_owned(),
            ),
            GateOutcome::Passed(message) => plain(GateStatus::Passed, message),
            GateOutcome::Undecided(message) => plain(GateStatus::Undecided, message),
            GateOutcome::Failed(failure) => Gate {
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
fn headline(summary: &Summary) -> String {
    let findings = &summary.headline;
    // A stopped run's headline already says so. It mentions the gates only if one has failed.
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
