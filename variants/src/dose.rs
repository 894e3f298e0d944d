//! A setting's number, which may be a list that makes one variant of each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A count, or the counts of a sweep.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a whole number from 0 up, or a list of them for a sweep"
)]
pub enum Dose {
    One(u64),
    Sweep(Vec<u64>),
}

impl Dose {
    /// The count, once a sweep has been expanded into one variant for each.
    pub fn get(&self) -> u64 {
        match self {
            Self::One(count) => *count,
            Self::Sweep(counts) => counts.first().copied().unwrap_or_default(),
        }
    }

    pub fn count(&self) -> usize {
        usize::try_from(self.get()).unwrap_or(usize::MAX)
    }
}
