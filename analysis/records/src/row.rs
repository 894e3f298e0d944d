//! One line of `trials.jsonl`: what happened in a trial, without any of its text.

use std::collections::BTreeMap;

use reenact_judges::{Grade, SmallError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::comparison::ComparedRow;
use crate::fields::FieldsRow;
use crate::gates::Breach;
use crate::retrieval::RetrievalRow;

pub const ROW_FORMAT: u32 = 1;

/// The name of the arm that changes nothing.
pub const CONTROL: &str = "control";

/// One replay of one event in one arm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrialRow {
    /// [`ROW_FORMAT`] when it was written.
    pub format: u32,
    /// The event's position in the sample's seeded order.
    pub position: u64,
    pub event: String,
    /// Its conversation, if the log gives one. Otherwise the event counts as a conversation by
    /// itself.
    pub conversation: Option<String>,
    /// Its index in [`Study::strata`](crate::Study::strata).
    pub stratum: Option<usize>,
    pub labels: BTreeMap<String, String>,
    /// What its facts were taken from.
    pub reference: Reference,
    pub arm: String,
    /// Counted from 0.
    pub repeat: u32,
    pub outcome: Outcome,
    /// The model name that was sent.
    pub model: String,
    /// The model that the server says it used.
    pub served_model: Option<String>,
    /// The journal's keys of the replay's answered calls, in order.
    pub calls: Vec<String>,
    /// If it ended in tool calls, the indexes in `calls` of the replies that make up its answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answer_steps: Vec<u32>,
    /// How right its answer is: by the judges if they graded it, and else by rules.
    #[serde(default)]
    pub grade: Grade,
    /// The grades given by rules, if its event has an expected answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by_rules: Option<GradePair>,
    /// Whether its answer declines, by its words or by the provider's own mark.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub declines: bool,
    /// Where only rules grade it, its sentences that neither `expected` nor the evidence supports.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unsupported_claims: Option<u32>,
    /// Scores of this answer alone, from 0 to 1, by instrument.
    pub scores: BTreeMap<String, Score>,
    /// Each pairwise judge's view of this answer: a variant against the control, and the control
    /// against the log.
    pub judges: BTreeMap<String, Judged>,
    /// The calls behind the `scores` of the absolute and support judges.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub graded: BTreeMap<String, Graded>,
    /// The reference's facts, and what became of them.
    pub facts: FactCounts,
    /// How its tool calls match the logged ones, if `actions` compared them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actions: Option<ActionCounts>,
    /// Whether its `fidelity` is its `actions` score, as for a turn that ends in calls.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fidelity_by_actions: bool,
    /// Its fields, if its answer should be JSON or a label.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fields: Option<FieldsRow>,
    /// What the replay's calls used when they were first made.
    pub usage: TrialUsage,
    pub tape: TapeCounts,
    /// What padding was meant to do, in an arm that pads.
    pub padding: Option<PaddingAim>,
    pub answer_chars: Option<u64>,
    /// What its pipeline retrieved, where the event says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retrieval: Option<RetrievalRow>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub breaches: Vec<Breach>,
    /// For a comparison's candidate, how it differs from the baseline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compared: Option<ComparedRow>,
}

impl TrialRow {
    /// Whether its answer should be JSON and is not, or breaks its schema.
    pub fn is_invalid(&self) -> bool {
        (self.fields.as_ref()).is_some_and(|fields| fields.invalid.is_some())
    }
}

/// The text that an event's facts come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reference {
    Expected,
    /// A logged answer that nobody flagged; in a comparison, both logged answers.
    Logged,
    /// A logged answer that a user flagged: recalling it repeats a mistake.
    Flagged,
}

/// How a replay ended. Every outcome except a failure is the model's own doing, and is scored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Answered,
    /// With tool calls, at the point where the logged turn also ended in tool calls.
    Called,
    Refused,
    /// At a token limit.
    CutOff,
    /// Still calling tools at the limit of steps.
    ToolLoop,
    /// A call failed, for this reason.
    Failed(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Score {
    /// From 0 to 1.
    Value(f64),
    /// There was nothing to measure, such as a reference with no facts.
    NotApplicable,
    /// It should have been measured and was not, for this reason. The reason is one of a few
    /// fixed phrases, and holds no logged or generated text.
    Unscored(String),
}

/// The grades of a trial's answer and of the one that it is compared with: the control's, or for the
/// control itself the logged one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GradePair {
    pub own: Grade,
    pub other: Grade,
}

impl GradePair {
    /// How the trial's grade compares with the other answer's, if both have one.
    pub fn order(self) -> Option<std::cmp::Ordering> {
        Some(self.own.rank()?.cmp(&self.other.rank()?))
    }

    /// Each answer's median grade. Between two grades it is the lower, since a judge misses an
    /// error more often than it imagines one.
    pub fn median(pairs: impl IntoIterator<Item = Self>) -> Option<Self> {
        let pairs = pairs.into_iter().map(|pair| (pair.own, pair.other));
        let (own, other): (Vec<Grade>, Vec<Grade>) = pairs.unzip();
        let median = |mut grades: Vec<Grade>| {
            grades.retain(|&grade| grade != Grade::Ungraded);
            grades.sort_by_key(|&grade| (grade.rank(), grade == Grade::Partial));
            grades.get(grades.len().saturating_sub(1) / 2).copied()
        };
        Some(Self {
            own: median(own)?,
            other: median(other).unwrap_or_default(),
        })
    }
}

/// How a judge rated an answer against a copy with one small error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SmallProbe {
    pub error: SmallError,
    pub scored_lower: bool,
    pub graded_lower: bool,
}

/// The grade that an absolute judge's score stands for: 5 is correct, and 1 or 2 is wrong.
pub fn grade_of_score(score: f64, declines: bool) -> Grade {
    match score {
        1.0.. => Grade::Correct,
        _ if declines => Grade::Declined,
        0.5.. => Grade::Partial,
        _ => Grade::Wrong,
    }
}

/// One judge's verdicts on a trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judged {
    /// This trial's answer against the one it is compared to.
    pub orders: Orders,
    /// Whether the two answers are the same text. They then tie, and `orders` says nothing of the judge.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub identical: bool,
    /// The grades that it gave the two, if it gave any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grades: Option<GradePair>,
    /// On the control's first repeat of a pilot event: an intact answer against a planted fault.
    pub probe: Option<Orders>,
    /// The grades that it gave those two.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probe_grades: Option<GradePair>,
    /// On the same trial, the intact answer against a copy with one small error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub small_probe: Option<SmallProbe>,
    /// The models that the server says gave these verdicts.
    pub served_models: Vec<String>,
    /// The price of the calls for `orders` when they were first made.
    pub cost_usd: Option<f64>,
    /// The price of the calls for the planted pairs.
    pub probe_cost_usd: Option<f64>,
}

/// The calls of a judge that scores each answer alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Graded {
    /// The model that the server says gave the score.
    pub served_model: Option<String>,
    /// The price of the calls for the score when they were first made.
    pub cost_usd: Option<f64>,
    /// On the control's first repeat of a pilot event.
    pub probe: Option<GradedProbe>,
}

/// The two answers of a planted pair, each scored alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GradedProbe {
    /// The intact answer's score, which should be the higher.
    pub intact: Score,
    pub faulty: Score,
    /// The intact answer beside a copy with one small error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub small: Option<SmallProbe>,
    /// The models that the server says gave them.
    pub served_models: Vec<String>,
    /// Their price when they were first made.
    pub cost_usd: Option<f64>,
}

/// An answer's score in each position of a pair.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Orders {
    /// When it was shown as answer A.
    pub first: Score,
    /// When it was shown as answer B.
    pub second: Score,
}

/// What became of the reference's facts. All are 0 when recall was not scored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FactCounts {
    pub by_type: BTreeMap<String, Found>,
    /// Missed facts that are in neither the prompt nor an offered tool's recorded results.
    pub unavailable: u32,
    /// Missed facts that were available but never shown to the model.
    pub not_fetched: u32,
    /// Missed facts that were shown to the model.
    pub not_used: u32,
    /// Facts available to the control and not to this arm, whether or not the answer states them.
    pub removed: u32,
    /// Spans the extractor gave that are not in the reference.
    pub dropped_invented: u32,
    /// Facts that the question already gives.
    pub dropped_echoes: u32,
    /// In a replay, how many of the answer's own facts the control's evidence supports.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub supported: Option<u32>,
}

/// Tool calls, by how they pair off with the logged ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ActionCounts {
    /// With a logged call's tool and arguments.
    pub right: u64,
    /// With its tool alone.
    pub wrong_arguments: u64,
    /// Logged, and not made.
    pub missing: u64,
    /// Made, and not logged.
    pub extra: u64,
}

/// Facts found, out of a total.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Found {
    /// Stated by the answer.
    pub found: u64,
    /// In the reference.
    pub total: u64,
}

/// Totals over a replay's calls. What a server did not report is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrialUsage {
    /// Model calls that were answered.
    pub calls: u32,
    /// Input tokens over all calls, cached ones included.
    pub input_tokens: Option<u64>,
    /// Input tokens of the first call, which padding alone moves.
    pub first_input_tokens: Option<u64>,
    /// Input tokens of the last call: the context that the answer was written in.
    pub context_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    /// Time spent waiting for replies.
    pub latency_ms: Option<f64>,
    pub cost_usd: Option<f64>,
    /// The price with no prompt cache, if the provider used one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uncached_cost_usd: Option<f64>,
}

/// A trial's tool calls, by what answered them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TapeCounts {
    /// A recorded call with the same arguments.
    pub exact: u32,
    /// That tool's closest recorded call.
    pub approximate: u32,
    /// An error, since nothing recorded fits.
    pub miss: u32,
    /// A decoy, which found nothing.
    pub decoy: u32,
    /// The real tool, or its stored result.
    #[serde(default)]
    pub live: u32,
    /// Calls that got no result, because they were over `max_calls`.
    #[serde(default)]
    pub past_cap: u32,
    /// Whether the trial used all the calls that `max_calls` allows.
    #[serde(default)]
    pub reached_cap: bool,
}

/// What padding was sized to do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PaddingAim {
    /// The context size asked for.
    pub to_tokens: u64,
    /// The tokens that the added text was estimated to be.
    pub added_tokens: u64,
    /// The share of the context that was left to pad, if the arm also cut some of it.
    pub kept_share: Option<f64>,
    /// What became of padding that had to wait for the model's tool results.
    pub trailing: Option<Trailing>,
}

/// What became of the padding that was to follow a trial's tool results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trailing {
    /// The padding came after every tool result.
    Last,
    /// The model fetched more evidence after it.
    Overtaken,
    /// The trial ended without it, as when the model calls no tool.
    Unsent,
}
