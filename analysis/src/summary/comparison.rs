//! What a comparison of two logs adds to a summary.

use reenact_records::{Pairing, Shape};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a comparison says beside its effects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Comparison {
    /// How the events pair off.
    #[serde(flatten)]
    pub pairing: Pairing,
    /// Pairs of answers with no `expected` text.
    pub without_expected: u64,
    /// Over those, the share of the baseline's facts that the candidate repeats. It has no finding.
    pub agreement: Option<f64>,
    /// Those in which the answers state rival facts, so that recall ties whichever is right.
    pub swapped: u64,
    /// What the biggest losers' prompts lack, if they lack anything.
    pub losers: Option<Losers>,
}

/// The events on which the candidate lost most.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Losers {
    /// The instrument that ranks them.
    pub instrument: String,
    /// How many they are.
    pub events: u64,
    /// The other events that it scored.
    pub others: u64,
    /// Losers that lack lines too rare to be listed.
    pub unlisted: u64,
    /// The lines that vanished, those that best tell the losers from the others first.
    pub lines: Vec<VanishedLine>,
}

/// A line that the baseline's prompts have and the candidate's lack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct VanishedLine {
    /// The line.
    #[serde(flatten)]
    pub line: Shape,
    /// The losers that it vanished from.
    pub losers: u64,
    /// The other events that it vanished from.
    pub others: u64,
}
