//! One run of an aggregate, and its rows in the table.

use reenact_analysis::{Finding, Metric, Standing, Summary};
use reenact_document::{grouped, p_value};
use reenact_records::{Basis, Verdict};
use serde::Serialize;

use crate::words;
use crate::words::or_empty;

#[derive(Clone, Debug, Serialize)]
pub struct Run {
    /// The experiment's name, or the folder's where runs share that.
    pub run: String,
    pub folder: String,
    pub experiment: String,
    pub standing: Standing,
    pub complete: bool,
    pub valid: bool,
    pub simulated: bool,
    pub margin: f64,
    pub spent_usd: Option<f64>,
    pub headline: String,
    /// A sentence for each gate that holds the release.
    pub failed_gates: Vec<String>,
    pub worse_slices: Vec<String>,
    #[serde(skip)]
    pub summary: Summary,
}

impl Run {
    pub fn own(&self, items: &[String]) -> Vec<String> {
        let named = items.iter().map(|item| format!("{}, {item}", self.run));
        named.collect()
    }

    pub fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        for arm in self.summary.variants() {
            let row = |(instrument, metric): (&str, &Metric)| {
                let shown = |figure: Option<f64>| figure.filter(|_| !metric.is_withheld());
                Row {
                    run: self.run.clone(),
                    arm: arm.name.clone(),
                    ablation: arm.ablation,
                    instrument: instrument.to_owned(),
                    n: Some(metric.n),
                    mean: shown(metric.mean),
                    control_mean: shown(metric.control_mean),
                    effect: shown(metric.effect),
                    low: shown(metric.low),
                    high: shown(metric.high),
                    p: shown(metric.p),
                    finding: metric.finding,
                    within_margin: metric.within_margin,
                    reason: metric.reason.clone(),
                    verdict: arm.verdict,
                    basis: arm.basis,
                }
            };
            rows.extend(arm.findings().into_iter().map(row));
        }
        rows
    }
}

/// One arm on one instrument. A withheld finding has no figures.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Row {
    pub run: String,
    pub arm: String,
    pub ablation: bool,
    pub instrument: String,
    pub n: Option<u64>,
    pub mean: Option<f64>,
    pub control_mean: Option<f64>,
    pub effect: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub p: Option<f64>,
    pub finding: Option<Finding>,
    pub within_margin: bool,
    pub reason: Option<String>,
    /// The arm's verdict, from all its instruments together.
    pub verdict: Option<Verdict>,
    pub basis: Option<Basis>,
}

impl Row {
    pub fn cells(&self, run: &Run) -> [String; 7] {
        let mark = |applies: bool, words: &'static str| if applies { words } else { "" };
        [
            self.run.clone(),
            format!("{}{}", self.arm, mark(self.ablation, " (ablation)")),
            self.instrument.clone(),
            or_empty(self.n.map(grouped)),
            reenact_document::effect(self.effect, self.low, self.high),
            p_value(self.p),
            format!(
                "{}{}{}",
                or_empty(self.finding),
                mark(self.within_margin, ", within the margin"),
                words::provisional(&run.summary, self.finding)
            ),
        ]
    }
}

pub fn failed_gates(summary: &Summary) -> Vec<String> {
    let holding = summary.gates.iter().filter(|gate| gate.holds());
    let each = holding.map(|gate| format!("{} ({}): {}", gate.name, gate.arm, words::gate(gate)));
    each.collect()
}

pub fn worse_slices(summary: &Summary) -> Vec<String> {
    let each = words::harmed_slices(summary).into_iter().map(|slice| {
        let (name, found) = (slice.name(), words::slice(summary, slice));
        format!("{} on {}, {name}: {found}", slice.arm, slice.instrument)
    });
    each.collect()
}
