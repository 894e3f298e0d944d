//! A slice, as `summary.json` holds it.

use reenact_records::Verdict;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::check::MIXED_JUDGES;
use super::metric::{Finding, Metric};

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
    /// The doubt that `reason` stores.
    #[doc(hidden)]
    pub fn doubt(&self) -> Option<SliceDoubt> {
        use SliceDoubt::*;
        let reason = self.reason.as_deref()?;
        let all = [
            TooFew,
            Unmeasured,
            MayBeLost,
            OtherDetail,
            Unconfirmed,
            NoClaims,
            SwappedFacts,
            Unclear,
            MixedJudges,
        ];
        all.into_iter().find(|doubt| doubt.text() == reason)
    }

    /// Such as `lang = de`, or `no lang`.
    pub fn name(&self) -> String {
        slice_name(&self.label, self.value.as_deref())
    }

    #[doc(hidden)]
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

pub fn slice_name(label: &str, value: Option<&str>) -> String {
    match value {
        Some(value) => format!("{label} = {value}"),
        None => format!("no {label}"),
    }
}

/// Why a slice's finding is inconclusive. A summary stores it as its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SliceDoubt {
    TooFew,
    Unmeasured,
    MayBeLost,
    OtherDetail,
    Unconfirmed,
    NoClaims,
    SwappedFacts,
    Unclear,
    MixedJudges,
}

impl SliceDoubt {
    pub(crate) fn text(self) -> &'static str {
        match self {
            Self::TooFew => "even a total loss could be chance with so few events",
            Self::Unmeasured => "the instrument applies to none of these events",
            Self::MayBeLost => "the unscored trials could make it worse",
            Self::OtherDetail => {
                "fact F1 does not agree, so this may be a different level of detail"
            }
            Self::Unconfirmed => {
                "the same change in fact F1, which must confirm it, could still be chance"
            }
            Self::NoClaims => "it made no claims in some trials where the other arm made some",
            Self::SwappedFacts => {
                "many answers state different facts, and recall cannot say which is right"
            }
            Self::Unclear => "the data show neither a difference nor that there is none",
            Self::MixedJudges => MIXED_JUDGES,
        }
    }
}
