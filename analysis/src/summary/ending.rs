//! How a run ended, and what it cost.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How far a run got.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// Every planned trial has a row.
    Complete,
    /// Some variants stopped early with a settled verdict, and the others ran in full.
    Decided,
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

/// What a run did not buy because arms stopped early.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Saved {
    /// Planned trials that were not run.
    pub trials: u64,
    /// Their calls, estimated from the trials that were run.
    pub calls: u64,
    /// Their cost, estimated in the same way, if every price is known.
    pub usd: Option<f64>,
    /// Whether the run used batches. The figures are then at their price, and leave out the calls
    /// that a round bought past a stop.
    pub batched: bool,
}

/// How a run ended, and what it cost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunFacts {
    pub ending: Ending,
    /// This folder's calls, retries not counted.
    pub calls: Calls,
    /// This folder's spend; `None` when a call that was sent has no price.
    pub spent_usd: Option<f64>,
    /// The most that calls whose cost never came back, such as those that timed out, may add to it.
    pub unconfirmed_usd: Option<f64>,
    /// What the providers' prompt caching took off that spend.
    pub prompt_cache_saving_usd: Option<f64>,
    /// Whether any call was paid for in a batch. It matters only to a run that stopped early.
    pub batched: bool,
}

impl RunFacts {
    /// The facts for a summary of rows alone, which counts no calls and knows no spend.
    pub fn without_calls(ending: Ending) -> Self {
        Self {
            ending,
            calls: Calls::default(),
            spent_usd: None,
            unconfirmed_usd: None,
            prompt_cache_saving_usd: None,
            batched: false,
        }
    }
}
