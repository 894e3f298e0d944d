//! A slice, as `summary.json` holds it.

use reenact_records::Verdict;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::weigh::{TOO_FEW, UNMEASURED};
use crate::summary::{Finding, Metric};

/// One instrument's figures for one arm, on the events that have one value of a label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Slice {
    /// The label's name.
    pub label: String,
    /// Its value; none for the events that lack the label.
    pub value: Option<String>,
    /// The arm that is compared with the first.
    pub arm: String,
    /// The instrument.
    pub instrument: String,
    /// Conversations scored in both arms.
    pub n: u64,
    /// The arm's mean score.
    pub mean: Option<f64>,
    /// The first arm's mean on the same conversations; none for a pairwise judge.
    pub control_mean: Option<f64>,
    /// The mean less the first arm's; for a pairwise judge, less 0.5.
    pub effect: Option<f64>,
    /// The low end of the effect's 95% interval, which is not adjusted.
    pub low: Option<f64>,
    /// Its high end.
    pub high: Option<f64>,
    /// Holm-adjusted across all the run's slices, arms and instruments.
    pub p: Option<f64>,
    /// Exploratory. It is `withheld` whenever the arm's own finding is.
    pub finding: Finding,
    /// The verdict on the arm in this slice, by all its instruments together.
    pub verdict: Option<Verdict>,
    /// Why the finding is `inconclusive` or `withheld`.
    pub reason: Option<String>,
}

impl Slice {
    /// Such as `lang = de`, or `no lang`.
    pub fn name(&self) -> String {
        slice_name(&self.label, self.value.as_deref())
    }

    /// Whether the instrument applied to none of its events.
    pub fn is_unmeasured(&self) -> bool {
        self.reason.as_deref() == Some(UNMEASURED)
    }

    pub fn is_tested(&self) -> bool {
        !self.is_unmeasured() && !self.is_too_small()
    }

    /// Whether no result at all could have made it `worse`.
    pub fn is_too_small(&self) -> bool {
        self.reason.as_deref() == Some(TOO_FEW)
    }
}

pub fn slice_name(label: &str, value: Option<&str>) -> String {
    match value {
        Some(value) => format!("{label} = {value}"),
        None => format!("no {label}"),
    }
}

impl Slice {
    /// Its figures in the shape of an arm's.
    pub fn metric(&self) -> Metric {
        Metric {
            n: self.n,
            mean: self.mean,
            control_mean: self.control_mean,
            effect: self.effect,
            low: self.low,
            high: self.high,
            p: self.p,
            finding: Some(self.finding),
            reason: self.reason.clone(),
            ..Metric::default()
        }
    }
}
