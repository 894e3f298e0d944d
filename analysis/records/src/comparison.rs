//! What the study and the rows of a comparison of two logs hold.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What planning found out about two logs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ComparisonDesign {
    pub pairing: Pairing,
    /// The baseline's common prompt lines that some candidate lacks.
    pub shapes: Vec<Shape>,
}

/// Two logs' events, by how they pair off by id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Pairing {
    /// The baseline's events whose match asks the same question. These are compared.
    pub pairs: u64,
    /// Those with no match. The candidate's trial is unscored.
    pub only_baseline: u64,
    /// Those whose match asks another question. The candidate's trial is unscored.
    pub other_question: u64,
    /// The candidate's events with no match. They have no trial.
    pub only_candidate: u64,
    /// Pairs whose user messages differ around the question.
    pub reworded: u64,
    /// Pairs with two different `expected` texts. What depends on the difference is unscored.
    pub other_expected: u64,
}

/// A prompt line with its values masked, which many events share.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Shape {
    /// As in `SKU: …`.
    pub shape: String,
    /// `system prompt`, `user message` or `tool result`.
    pub place: String,
}

impl Shape {
    #[doc(hidden)]
    pub fn new(shape: String, place: String) -> Self {
        Self { shape, place }
    }
}

/// How a candidate's trial differs from the baseline's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ComparedRow {
    /// The indexes in [`ComparisonDesign::shapes`] of the lines that its prompt has fewer of.
    pub vanished: Vec<u32>,
    /// Whether its prompt also lacks lines that are too rare to be listed.
    pub lost_other_lines: bool,
    /// With no `expected` text, the share of the baseline's facts that it repeats.
    pub agreement: Option<f64>,
    /// Set if the two answers state different facts of one type, and share none of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conflict: Option<Conflict>,
}

/// Whether the candidate's fact comes before or after the baseline's in the evidence. Between two
/// runs of one pipeline, both are equally likely.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Conflict {
    Earlier,
    Later,
    /// Neither fact was found in the evidence.
    Unplaced,
}

/// The name of the arm that a comparison measures from.
pub const BASELINE: &str = "baseline";

/// The name of the arm that a comparison tests.
pub const CANDIDATE: &str = "candidate";
