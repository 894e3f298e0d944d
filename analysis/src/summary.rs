//! What a run found: the contents of `summary.json`. What is unknown is `None`.

use std::collections::BTreeMap;
use std::fmt;

use reenact_records::{
    ActionCounts, Against, Basis, ChangeKind, Found, InstrumentSpec, StandIn, Thresholds, Verdict,
};
use reenact_stats::Effect;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::attribution::result::{Attribution, LoggedChange};
use crate::comparison::result::Comparison;
use crate::findings;
use crate::gates::result::Gate;
use crate::identity::JudgeIdentity;
use crate::labelled::Labelled;
use crate::noise::{Noise, Variance};
use crate::retrieval::counts::Retrieval;
use crate::slices::result::Slice;
use crate::sweep::Sweep;
use crate::verdict::result::{GradedBy, Grades, Paired};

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
    /// Whether every planned trial was run. Until then the findings are provisional.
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
    /// Where the checks warned and failed.
    pub thresholds: Thresholds,
    /// This run's calls, retries not counted.
    pub calls: Calls,
    /// This run's spend.
    pub spent_usd: Option<f64>,
    /// The most that calls whose cost never came back, such as those that timed out, may add to it.
    pub unconfirmed_usd: Option<f64>,
    /// What the providers' prompt caching took off that spend.
    pub prompt_cache_saving_usd: Option<f64>,
}

/// A test of whether the measurement can be believed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Check {
    /// `fidelity`, `pairing`, `judge`, `position`, `evidence`, `manipulation` or `missing`.
    pub name: String,
    /// The arm it is about, or every arm.
    pub arm: Option<String>,
    /// The instrument it is about, or every instrument.
    pub instrument: Option<String>,
    /// How it came out.
    pub status: Status,
    /// The figure and, unless it passed, the likely cause and the next step.
    pub message: String,
}

impl Check {
    /// Whether this arm and instrument are in the check's scope.
    pub fn covers(&self, arm: &str, instrument: &str) -> bool {
        self.arm.as_deref().is_none_or(|own| own == arm)
            && self
                .instrument
                .as_deref()
                .is_none_or(|own| own == instrument)
    }
}

/// How a check came out.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// Nothing is amiss.
    Pass,
    /// The findings stand, with a caveat.
    Warn,
    /// The findings in its scope are withheld.
    Fail,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::Warn => "warn",
            Self::Fail => "fail",
        })
    }
}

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
        f.pad(match self {
            Self::Worse => "worse",
            Self::Better => "better",
            Self::Equivalent => "equivalent",
            Self::Inconclusive => "inconclusive",
            Self::Withheld => "withheld",
        })
    }
}

/// The control or one variant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Arm {
    /// Its name.
    pub name: String,
    /// Whether it is worse than the control. The control has none, and nor has an arm not yet run.
    pub verdict: Option<Verdict>,
    /// What kind of instrument the verdict rests on.
    pub basis: Option<Basis>,
    /// The instruments that decided it.
    #[serde(default)]
    pub decided_by: Vec<String>,
    /// Why the verdict is `inconclusive` or `withheld`.
    pub reason: Option<String>,
    /// Its trials, by grade.
    #[serde(default)]
    pub grades: Grades,
    /// What gave most of those grades, if anything could tell a right answer from a wrong one.
    pub graded_by: Option<GradedBy>,
    /// Its answers beside the control's, if anything could tell which is right.
    pub paired: Option<Paired>,
    /// Trials planned.
    pub planned: u64,
    /// Trials that the model replied to: refusals, cut-off answers and loops included.
    pub answered: u64,
    /// What it changes.
    pub changes: Vec<ChangeKind>,
    /// Whether it is meant to take evidence away.
    pub ablation: bool,
    /// Whether it is a combination of crossed variants, which has a verdict and figures, and no finding.
    #[serde(default)]
    pub combination: bool,
    /// Events left out because it cannot change them.
    pub unchanged: u64,
    /// Each instrument's figures, by name.
    pub metrics: BTreeMap<String, Metric>,
    /// The references' facts by type, flagged answers aside.
    pub facts: BTreeMap<String, Found>,
    /// The control's, on this variant's events.
    #[serde(default)]
    pub control_facts: BTreeMap<String, Found>,
    /// Where the missed ones among those were lost.
    pub stages: Stages,
    /// Its tool calls against the logged ones, where `actions` compared them.
    pub actions: Option<ActionCounts>,
    /// Recall of flagged answers, which rewards repeating a mistake and has no finding.
    pub flagged: Option<Metric>,
    /// How its trials ended.
    pub outcomes: Outcomes,
    /// How its tool calls were answered.
    pub tape: Tape,
    /// What its calls used when they were first made.
    pub usage: Usage,
}

impl Arm {
    /// The trials that were run, failed ones included.
    pub fn trials(&self) -> u64 {
        self.answered + self.outcomes.failed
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
    /// Whether a failed check makes these figures a diagnostic and not a result.
    pub fn is_withheld(&self) -> bool {
        self.finding == Some(Finding::Withheld)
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

/// Missed facts, by where they were lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Stages {
    /// In neither the prompt nor any offered tool's tape.
    pub unavailable: u64,
    /// Available, and never shown to the model.
    pub not_fetched: u64,
    /// Shown, and left out.
    pub not_used: u64,
}

/// Trials, by how they ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Outcomes {
    /// With a whole answer, or with the calls that end the turn.
    pub finished: u64,
    /// Those of them that held no text.
    pub empty: u64,
    /// With a refusal.
    pub refused: u64,
    /// At a token limit.
    pub cut_off: u64,
    /// Still calling tools at the limit of steps.
    pub tool_loop: u64,
    /// With a failed call.
    pub failed: u64,
    /// Those, by reason.
    pub failures: BTreeMap<String, u64>,
}

/// The tool calls of answered trials, by what answered them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Tape {
    /// A recorded call with the same arguments.
    pub exact: u64,
    /// That tool's closest recorded call.
    pub approximate: u64,
    /// An error, since nothing recorded fits.
    pub miss: u64,
    /// A decoy.
    pub decoy: u64,
    /// The real tool, or its stored result.
    #[serde(default)]
    pub live: u64,
}

impl Tape {
    /// All tool calls.
    pub fn calls(&self) -> u64 {
        self.exact + self.approximate + self.miss + self.decoy + self.live
    }
}

/// Means over the answered trials that report each figure, and the arm's whole cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Usage {
    /// Input tokens over a trial's calls.
    pub input_tokens: Option<f64>,
    /// Input tokens of its last call.
    pub context_tokens: Option<f64>,
    /// Output tokens over its calls.
    pub output_tokens: Option<f64>,
    /// Characters in its answer.
    pub answer_chars: Option<f64>,
    /// Its tool calls.
    pub tool_calls: Option<f64>,
    /// Its time spent waiting for replies.
    pub latency_ms: Option<f64>,
    /// The median of that time.
    pub median_latency_ms: Option<f64>,
    /// Its price.
    pub cost_usd: Option<f64>,
    /// The price of all the arm's replays, when each has one.
    pub total_cost_usd: Option<f64>,
    /// The price of all the verdicts on them.
    pub judge_cost_usd: Option<f64>,
    /// The price of the verdicts on planted pairs, which go with the control.
    pub probe_cost_usd: Option<f64>,
}

impl Summary {
    /// Whether a failed check keeps this figure from being shown as a result. Fact F1 goes with
    /// recall. The control's figures are what the checks are about, and are always shown.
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
            name => findings::withheld(&self.checks, name, instrument, &self.ending).is_some(),
        }
    }

    /// A label for the control's facts on this arm's events, if those are not all of the control's.
    pub fn own_control(&self, arm: &Arm) -> Option<String> {
        let is_apart =
            !arm.control_facts.is_empty() && arm.control_facts != self.arms.first()?.facts;
        is_apart.then(|| format!("{}, on the events of {}", self.control(), arm.name))
    }

    pub fn arms_run(&self) -> impl Iterator<Item = &Arm> {
        self.arms.iter().filter(|arm| arm.trials() > 0)
    }
}

/// How a run ended, and what it cost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunFacts {
    /// How far it got.
    pub ending: Ending,
    /// This folder's calls, retries not counted.
    pub calls: Calls,
    /// This folder's spend; `None` when a call that was sent has no price.
    pub spent_usd: Option<f64>,
    /// The most that calls whose cost never came back, such as those that timed out, may add to it.
    pub unconfirmed_usd: Option<f64>,
    /// What the providers' prompt caching took off that spend.
    pub prompt_cache_saving_usd: Option<f64>,
}

/// How far a run got.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// Every planned trial has a row.
    Complete,
    /// A check failed in the pilot; the rows are the pilot's.
    Pilot,
    /// Every trial of one shard's share has a row. `reenact merge` makes the study of its shards.
    Shard,
    /// It stopped for this reason, and the same command goes on.
    Stopped(String),
}

/// Counts of model calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Calls {
    /// Sent to a provider, whether or not they failed.
    pub sent: u64,
    /// Answered by the cache.
    pub cached: u64,
    /// Sent, and given up on.
    pub failed: u64,
}

pub fn without_results(metric: Metric, reason: Option<String>) -> Metric {
    let Metric {
        n,
        finding,
        scored,
        unscored,
        first,
        second,
        disagreement,
        against,
        ..
    } = metric;
    Metric {
        n,
        finding,
        reason,
        scored,
        unscored,
        first,
        second,
        disagreement,
        against,
        ..Metric::default()
    }
}
