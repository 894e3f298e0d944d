//! What a summary holds about one arm.

use std::collections::BTreeMap;

use reenact_records::{
    ActionCounts, Basis, ChangeKind, Confusion, FieldCount, Found, InstrumentSpec, Verdict,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::grades::{GradedBy, Grades, Paired};
use super::metric::Metric;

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
    /// If it stopped early, the number of the sample's events that came before the stop.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped_after: Option<u64>,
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
    /// For answers that are JSON or a label, how often each field was right, by path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, FieldCount>,
    /// The labels that it most often gave in place of others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub confusions: Vec<Confusion>,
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

    /// Its name, marked if it is an ablation.
    #[doc(hidden)]
    pub fn label(&self) -> String {
        if self.ablation {
            format!("{} (ablation)", self.name)
        } else {
            self.name.clone()
        }
    }

    /// The metrics that have a finding, with grades and recall first. An instrument that had
    /// nothing to measure is left out if another had something.
    #[doc(hidden)]
    pub fn findings(&self) -> Vec<(&str, &Metric)> {
        let all = self
            .metrics
            .iter()
            .filter(|(_, metric)| metric.finding.is_some());
        let mut all: Vec<(&str, &Metric)> =
            all.map(|(name, metric)| (name.as_str(), metric)).collect();
        all.sort_by_cached_key(|(name, _)| InstrumentSpec::named(name, None).order());

        if all.iter().any(|(_, metric)| metric.applies()) {
            all.retain(|(_, metric)| metric.applies());
        }
        all
    }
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
