//! A gate's outcome, as `summary.json` holds it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How one gate came out for one arm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Gate {
    /// Its name, as given or made from its rule.
    pub name: String,
    /// The arm that it judges.
    pub arm: String,
    /// How it came out.
    pub status: GateStatus,
    /// For a failed gate, the stage of the pipeline to look at first.
    pub stage: Option<Stage>,
    /// What was found, or why nothing could be, in plain sentences.
    pub message: String,
    /// For a failed gate, the events that broke the rule or lost score.
    pub count: Option<u64>,
    /// The ids of the first of those: new breaches and the biggest losses come first.
    pub events: Vec<String>,
    /// For a broken rule, how many of those events broke it in the first arm too.
    pub in_baseline: Option<u64>,
}

impl Gate {
    /// Whether it holds the release: it failed, or could not be decided.
    pub fn holds(&self) -> bool {
        self.status != GateStatus::Passed
    }
}

/// How a gate came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GateStatus {
    /// It was tested, and did not trip.
    Passed,
    /// It tripped.
    Failed,
    /// It could not be tested, which also holds the release.
    Undecided,
}

impl fmt::Display for GateStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A part of the pipeline, in the order that a question meets them.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stage {
    /// What was fetched for the model.
    Retrieval,
    /// What the model made of it.
    Generation,
    /// A judge let a faulty answer through.
    Judging,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
