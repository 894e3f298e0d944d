//! One of several processes that divide a study's events, limits and budget among them.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use reenact_providers::Limits;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::needs::CallNeeds;

const MOST_SHARDS: u32 = 10_000;

/// A share of a study, written `I/N` with `I` from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    /// The one shard of an undivided study.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// Share `index` of `count`, counted from 0.
    pub fn new(index: u32, count: u32) -> Result<Self, Error> {
        if !(1..=MOST_SHARDS).contains(&count) {
            return Err(Error::bad_input(format!(
                "the number of shards must be from 1 to {MOST_SHARDS}"
            )));
        }
        if index >= count {
            return Err(Error::bad_input(format!(
                "shards are counted from 0, so the last of {count} is {}/{count}",
                count - 1
            )));
        }
        Ok(Self { index, count })
    }

    /// Its positions in a sample of `events`. They are consecutive, so that a merge needs only one
    /// shard open at a time.
    pub fn positions(self, events: usize) -> Range<usize> {
        let start =
            |index: u32| (events as u64 * u64::from(index)).div_ceil(self.count.into()) as usize;
        start(self.index)..start(self.index + 1)
    }

    /// Its part of a limit. The parts add up to the limit, except that each is at least 1.
    pub fn part_of(self, limit: u32) -> u32 {
        (limit / self.count + u32::from(self.index < limit % self.count)).max(1)
    }

    pub fn limits(self, whole: Limits) -> Limits {
        Limits {
            concurrency: self.part_of(whole.concurrency),
            requests_per_minute: whole.requests_per_minute.map(|limit| self.part_of(limit)),
            tokens_per_minute: whole.tokens_per_minute.map(|limit| self.part_of(limit)),
        }
    }

    pub fn share_of(self, whole: CallNeeds) -> CallNeeds {
        CallNeeds {
            budget_usd: whole.budget_usd.map(|usd| usd / f64::from(self.count)),
            estimate: whole.estimate.part(self.count),
            ..whole
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let numbers = text.split_once('/').and_then(|(index, count)| {
            Some((index.trim().parse().ok()?, count.trim().parse().ok()?))
        });
        let (index, count) = numbers.ok_or_else(|| {
            Error::bad_input("write a shard as I/N, such as 0/4 for the first of 4")
        })?;
        Self::new(index, count)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl TryFrom<String> for Shard {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn shares_make_up_the_whole(count in 1..40u32, events in 0..200usize, limit in 1..500u32) {
            let shards = || (0..count).map(|index| Shard { index, count });
            prop_assert!(shards().flat_map(|shard| shard.positions(events)).eq(0..events));
            prop_assert!(shards().all(|shard| shard.positions(events).len() <= events.div_ceil(count as usize)));
            prop_assert_eq!(shards().map(|shard| shard.part_of(limit)).sum::<u32>(), limit.max(count));
        }
    }
}
