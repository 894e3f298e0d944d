//! An effect that is estimated from people's marks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::metric::Finding;

/// What people would say of a variant against the control, estimated from some of its pairs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Labelled {
    /// The variant's name.
    pub arm: String,
    /// The judge whose scores sharpen the estimate; none for the marks alone.
    pub judge: Option<String>,
    /// Conversations with a marked pair.
    pub n: u64,
    /// Conversations without one.
    pub unlabelled: u64,
    /// Those of them that were passed over, which may not have been at random.
    pub skipped: u64,
    /// How far the judge is relied on, from 0 to 1.
    pub weight: f64,
    /// The variant's score less 0.5.
    pub effect: f64,
    /// The low end of its 95% interval.
    pub low: Option<f64>,
    /// The high end.
    pub high: Option<f64>,
    /// Holm-adjusted across the marked variants.
    pub p: Option<f64>,
    /// What follows.
    pub finding: Finding,
}
