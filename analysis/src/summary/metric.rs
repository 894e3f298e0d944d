//! One instrument's figures and finding for one arm.

use std::collections::BTreeMap;
use std::fmt;

use reenact_records::Against;
use reenact_stats::Effect;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What an instrument says of a variant against the control.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Finding {
    /// It scores lower.
    Worse,
    /// It scores higher.
    Better,
    /// Any difference is inside the margin.
    Equivalent,
    /// The data do not say.
    Inconclusive,
    /// A check failed, so the figures are not a result.
    Withheld,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One instrument's figures for one arm. Means are over conversations.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Metric {
    /// Conversations scored in both this arm and the control.
    pub n: u64,
    /// The mean score.
    pub mean: Option<f64>,
    /// The median score.
    pub median: Option<f64>,
    /// The control's mean on the same conversations.
    pub control_mean: Option<f64>,
    /// The mean less the control's; for a judge, less 0.5.
    pub effect: Option<f64>,
    /// The low end of the effect's 95% interval.
    pub low: Option<f64>,
    /// Its high end.
    pub high: Option<f64>,
    /// Holm-adjusted across this instrument's variants.
    pub p: Option<f64>,
    /// None for the control, for instruments that give none, and for an arm not yet run.
    pub finding: Option<Finding>,
    /// Whether a `worse` or `better` has its whole interval inside the margin.
    pub within_margin: bool,
    /// Why the finding is `inconclusive` or `withheld`.
    pub reason: Option<String>,
    /// About how many more events would settle an `inconclusive`.
    pub more_events: Option<u64>,
    /// The smallest effect that had an 80% chance of a finding; none if no effect had.
    pub detectable: Option<f64>,
    /// The spread of the differences behind a finding.
    pub variance: Option<Variance>,
    /// Trials scored.
    pub scored: u64,
    /// Trials that should have been scored and were not.
    pub unscored: u64,
    /// Those, by reason.
    pub unscored_reasons: BTreeMap<String, u64>,
    /// Trials with nothing to measure.
    pub not_applicable: u64,
    /// The least and greatest mean that the unscored trials allow.
    pub mean_bounds: Option<[f64; 2]>,
    /// The least and greatest effect that they allow.
    pub effect_bounds: Option<[f64; 2]>,
    /// The 95% interval that allows for them; `low` and `high` speak only of the scored trials.
    pub interval_bounds: Option<[f64; 2]>,
    /// What a pairwise judge compared this arm with. Against the log, `effect` is not the variant's.
    pub against: Option<Against>,
    /// A judge's mean when this arm's answer was shown first.
    pub first: Option<f64>,
    /// A judge's mean when it was shown second.
    pub second: Option<f64>,
    /// The mean distance between a judge's two orders.
    pub disagreement: Option<f64>,
    /// A judge's fitted score for answers of equal length.
    pub length_adjusted: Option<f64>,
    /// Whether a judge preferred the longer answer more than chance explains.
    pub favours_longer: bool,
    /// Where a judge gives its scores, the share of small planted errors that the judge caught.
    pub caught: Option<f64>,
    /// The effect in each stratum of the sample.
    pub strata: Vec<StratumEffect>,
    /// The effect weighted back to the log's shares of those strata.
    pub weighted: Option<Effect>,
}

impl Metric {
    /// Whether the instrument applied to any trial, scored or not.
    pub(crate) fn applies(&self) -> bool {
        self.scored + self.unscored > 0
    }

    /// Whether a failed check makes these figures a diagnostic and not a result.
    pub fn is_withheld(&self) -> bool {
        self.finding == Some(Finding::Withheld)
    }

    /// Whether it is `worse` or `better`. Its variant's spread then holds an effect, and not only noise.
    pub(crate) fn has_moved(&self) -> bool {
        matches!(self.finding, Some(Finding::Worse | Finding::Better))
    }
}

/// The effect in one stratum.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StratumEffect {
    /// The stratum's condition.
    pub name: String,
    /// Its share of the logged events that this arm and instrument apply to.
    pub share: f64,
    /// Its effect.
    #[serde(flatten)]
    pub effect: Effect,
}

/// The metric with only what may be shown when its finding is withheld.
pub fn without_results(metric: Metric, reason: Option<String>) -> Metric {
    Metric {
        n: metric.n,
        finding: metric.finding,
        reason,
        scored: metric.scored,
        unscored: metric.unscored,
        first: metric.first,
        second: metric.second,
        disagreement: metric.disagreement,
        against: metric.against,
        ..Metric::default()
    }
}

/// How far the control differs from itself on one instrument.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Noise {
    /// Events on which the control was scored more than once.
    pub events: u64,
    /// Those whose scores were not all the same.
    pub differing: u64,
    /// The root mean square distance between two of an event's scores.
    pub difference: f64,
    /// The largest of the variants' [`detectable`](crate::Metric::detectable) effects, if each has one.
    pub detectable: Option<f64>,
    /// The variants that `detectable` leaves out, as already found worse or better.
    #[serde(default)]
    pub left_out: Vec<String>,
}

/// Where the spread of a variant's differences from the control comes from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Variance {
    /// Between conversations: what no number of repeats would remove. While `within` is unknown,
    /// this holds it too.
    pub between: f64,
    /// Between the repeats of one event. It is unknown with one repeat.
    pub within: Option<f64>,
    /// The harmonic mean of the events scored in a conversation.
    pub events_per_conversation: f64,
}

impl Variance {
    /// The variance of one conversation's difference.
    pub(crate) fn with_repeats(&self, repeats: u32) -> f64 {
        let trials = self.events_per_conversation * f64::from(repeats);
        self.between + self.within.map_or(0.0, |within| within / trials)
    }
}
