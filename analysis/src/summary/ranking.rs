//! An arm's place among the candidates, as `summary.json` holds it.

use reenact_records::Verdict;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What an arm's answers are like, and what serving them would take. A figure is unknown unless
/// every answered trial has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ranked {
    /// The arm's name.
    pub arm: String,
    /// Its place from 1, by verdict, then cost, then latency. The control has none.
    pub rank: Option<u64>,
    /// Its verdict.
    pub verdict: Option<Verdict>,
    /// Whether a gate holds it.
    pub held: bool,
    /// The mean list price of an answer, with no judge and no discount for a cache or a batch.
    pub cost_usd: Option<f64>,
    /// That cost over the control's on the same events.
    pub cost_ratio: Option<f64>,
    /// The median time that an answer's model calls took when they were made.
    pub latency_ms: Option<f64>,
    /// The 95th percentile of that time.
    pub p95_latency_ms: Option<f64>,
    /// The median over the control's on the same events.
    pub latency_ratio: Option<f64>,
}
