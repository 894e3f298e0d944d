//! The types of `summary.json`, which import none of the logic that fills them. An unknown figure
//! is `None`.

mod arm;
mod attribution;
mod check;
mod comparison;
mod ending;
mod gate;
mod grades;
mod judge;
mod labelled;
mod metric;
mod ranking;
mod retrieval;
mod slice;
mod sweep;

use std::collections::BTreeMap;

use reenact_records::{CONTROL, FIELDS, InstrumentSpec, StandIn, Thresholds};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::arm::*;
pub use self::attribution::*;
pub use self::check::*;
pub use self::comparison::*;
pub use self::ending::*;
pub use self::gate::*;
pub use self::grades::*;
pub use self::judge::*;
pub use self::labelled::*;
pub use self::metric::*;
pub use self::ranking::*;
pub use self::retrieval::*;
pub use self::slice::*;
pub use self::sweep::*;

/// The version of the summary format.
pub const SUMMARY_FORMAT: u32 = 1;

/// A run's checks, figures and findings. It holds no logged or generated text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Summary {
    /// [`SUMMARY_FORMAT`] when it was written.
    pub format: u32,
    /// The [`METHOD`](crate::METHOD) that derived its figures.
    #[serde(default = "reenact_records::first_method")]
    pub method: u32,
    /// The experiment's name.
    pub experiment: String,
    /// Whether every arm ran to its end or to a settled verdict. Until then the findings are provisional.
    pub complete: bool,
    /// Whether no check failed.
    pub valid: bool,
    /// The verdicts in plain sentences.
    pub headline: String,
    /// Whether any model was the simulator's.
    pub simulated: bool,
    /// How far the run got.
    pub ending: Ending,
    /// The share of events whose loss would matter.
    pub margin: f64,
    /// Trials per event and arm.
    pub repeats: Option<u32>,
    /// What each of the arms' metrics measures.
    #[serde(default)]
    pub instruments: Vec<InstrumentSpec>,
    /// The pairwise judges' names, which are keys of each arm's metrics.
    pub judges: Vec<String>,
    /// Every judge, of any kind, and what decides whether its scores are on another run's scale.
    #[serde(default)]
    pub judge_identities: Vec<JudgeIdentity>,
    /// The judges whose median is the metric `panel`. It is empty if there is no such metric.
    #[serde(default)]
    pub panel: Vec<String>,
    /// Every check that was made.
    pub checks: Vec<Check>,
    /// The control, then the variants.
    pub arms: Vec<Arm>,
    /// Where models are compared: the variants from best to worst, and then the control.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ranking: Vec<Ranked>,
    /// The variants that were run at several doses.
    pub sweeps: Vec<Sweep>,
    /// Effects by people's marks, once a marked sheet has been read.
    pub labelled: Vec<Labelled>,
    /// The change split among the crossed variants, by instrument.
    pub attribution: Option<BTreeMap<String, Attribution>>,
    /// The change in the log that those variants are meant to explain.
    pub logged_change: Option<LoggedChange>,
    /// How far the control differs from itself, by instrument. It is empty with one repeat.
    #[serde(default)]
    pub noise: BTreeMap<String, Noise>,
    /// The effects per label value, which are exploratory.
    #[serde(default)]
    pub slices: Vec<Slice>,
    /// Each gate, and whether it holds the release.
    #[serde(default)]
    pub gates: Vec<Gate>,
    /// What retrieval gave each arm, where the events say.
    pub retrieval: Option<Retrieval>,
    /// Set if the arms are two pipelines' logs, and nothing was replayed.
    pub comparison: Option<Comparison>,
    /// Caveats that belong with the tables.
    pub notes: Vec<String>,
    /// Retired models, and what served their control.
    pub stand_ins: Vec<StandIn>,
    /// Whether the control's answers are the logged ones, while the variants were replayed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub logged_baseline: bool,
    /// Where the checks warned and failed.
    pub thresholds: Thresholds,
    /// This run's calls, retries not counted.
    pub calls: Calls,
    /// What stopping early saved, if the ending is `decided`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub saved: Option<Saved>,
    /// This run's spend.
    pub spent_usd: Option<f64>,
    /// The most that calls whose cost never came back, such as those that timed out, may add to it.
    pub unconfirmed_usd: Option<f64>,
    /// What the providers' prompt caching took off that spend.
    pub prompt_cache_saving_usd: Option<f64>,
}

impl Summary {
    /// Whether a failed check keeps this figure from being shown as a result. Fact F1 goes with
    /// recall. The control's figures are what the checks are about, and are always shown.
    #[doc(hidden)]
    pub fn withholds(&self, arm: &Arm, instrument: &str) -> bool {
        let spec = self.instrument(instrument);
        let instrument = spec.checked_as();
        let failed_judge = |check: &Check| {
            check.status == Status::Fail
                && check.arm.is_none()
                && check.instrument.as_deref() == Some(instrument)
        };
        match arm.name.as_str() {
            name if name == self.control() => self.checks.iter().any(failed_judge),
            name => withheld(&self.checks, name, instrument, &self.ending).is_some(),
        }
    }

    /// A label for the control's facts on this arm's events, if those are not all of the control's.
    #[doc(hidden)]
    pub fn own_control(&self, arm: &Arm) -> Option<String> {
        let is_apart =
            !arm.control_facts.is_empty() && arm.control_facts != self.arms.first()?.facts;
        is_apart.then(|| format!("{}, on the events of {}", self.control(), arm.name))
    }

    /// The best estimate from people's marks: the one helped by the first judge, if there is one.
    pub(crate) fn marks_on(&self, arm: &str) -> Option<&Labelled> {
        let estimates = self.labelled.iter().filter(|estimate| estimate.arm == arm);
        estimates.take(2).last()
    }

    /// The arms that have at least one trial.
    #[doc(hidden)]
    pub fn arms_run(&self) -> impl Iterator<Item = &Arm> {
        self.arms.iter().filter(|arm| arm.trials() > 0)
    }

    /// The name of the arm that the others are measured from: `control`, or a comparison's `baseline`.
    pub fn control(&self) -> &str {
        self.arms.first().map_or(CONTROL, |arm| &arm.name)
    }

    /// The headings of the columns that hold the control's figure, and the other arms' names.
    #[doc(hidden)]
    pub fn arm_headings(&self) -> (&'static str, &'static str) {
        match self.comparison {
            Some(_) => ("Baseline", "Arm"),
            None => ("Control", "Variant"),
        }
    }

    /// The control and the variants, without their combinations.
    #[doc(hidden)]
    pub fn declared(&self) -> impl Iterator<Item = &Arm> {
        self.arms.iter().filter(|arm| !arm.combination)
    }

    #[doc(hidden)]
    pub fn variants(&self) -> impl Iterator<Item = &Arm> {
        self.declared().filter(|arm| arm.name != self.control())
    }

    /// The instrument whose metric has this name.
    #[doc(hidden)]
    pub fn instrument(&self, name: &str) -> InstrumentSpec {
        // What `fields` measures depends on the study, so its stored spec is used.
        let mut stored = self.instruments.iter();
        if let Some(spec) = stored.find(|spec| spec.name == name && name == FIELDS) {
            return spec.clone();
        }
        let judge = self.identity(name);
        InstrumentSpec::named(
            name,
            judge.map(|judge| (judge.kind, judge.against.unwrap_or_default())),
        )
    }

    /// The margin that decided an instrument's findings, to six decimals. A pairwise judge's effect
    /// has half the range, and a judge has only the share of the margin that it caught of planted errors.
    pub fn margin_of(&self, instrument: &str) -> f64 {
        let caught = (self.arms.iter()).find_map(|arm| arm.metrics.get(instrument)?.caught);
        let margin = self.margin * self.instrument(instrument).range() * caught.unwrap_or(1.0);
        (margin * 1e6).round() / 1e6
    }

    /// The arm that has all the crossed variants' changes, if the run crosses any.
    #[doc(hidden)]
    pub fn full_combination(&self) -> Option<&Arm> {
        let factors = &self.attribution.as_ref()?.values().next()?.factors;
        let names: Vec<&str> = factors.iter().map(|factor| factor.name.as_str()).collect();
        self.arms.iter().find(|arm| arm.name == names.join("+"))
    }

    /// Whether the first arm's answers were read from a log, as in a comparison.
    #[doc(hidden)]
    pub fn has_logged_baseline(&self) -> bool {
        self.logged_baseline || self.comparison.is_some()
    }

    /// Whether any gate holds the release.
    pub fn is_held(&self) -> bool {
        self.gates.iter().any(Gate::holds)
    }

    #[doc(hidden)]
    pub fn identity(&self, name: &str) -> Option<&JudgeIdentity> {
        self.judge_identities
            .iter()
            .find(|judge| judge.name == name)
    }
}
