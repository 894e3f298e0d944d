//! One of several processes that divide a study's events, limits and budget among them.

use std::{fmt, ops::Range, str::FromStr};

use reenact_providers::Limits;
use serde::{Deserialize, Serialize};

use super::options::{Fresh, RunOptions};
use crate::{Error, Plan, call::Order, experiment::source::At};

const MOST_SHARDS: u32 = 10_000;

/// A share of a study, written `I/N` with `I` from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    pub(crate) index: u32,
    pub(crate) count: u32,
}

impl Shard {
    /// All of a study.
    pub(crate) const WHOLE: Self = Self { index: 0, count: 1 };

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

    /// Its positions in a sample of `events`. They are a stretch of the seeded order, so that a
    /// merge needs only one shard open at a time.
    pub(crate) fn positions(self, events: usize) -> Range<usize> {
        let start =
            |index: u32| (events as u64 * u64::from(index)).div_ceil(self.count.into()) as usize;
        start(self.index)..start(self.index + 1)
    }

    /// Its part of a limit. The parts add up to the limit, unless that would leave one with none.
    pub(crate) fn part_of(self, limit: u32) -> u32 {
        (limit / self.count + u32::from(self.index < limit % self.count)).max(1)
    }

    pub(crate) fn limits(self, whole: Limits) -> Limits {
        Limits {
            concurrency: self.part_of(whole.concurrency),
            requests_per_minute: whole.requests_per_minute.map(|it| self.part_of(it)),
            tokens_per_minute: whole.tokens_per_minute.map(|it| self.part_of(it)),
        }
    }

    pub(crate) fn order(self, whole: Order) -> Order {
        Order {
            budget_usd: whole.budget_usd.map(|usd| usd / f64::from(self.count)),
            estimate: whole.estimate.part(self.count),
            ..whole
        }
    }

    /// Refuses what shards cannot divide or agree on.
    pub(super) fn admit(self, plan: &Plan, options: &RunOptions) -> Result<(), Error> {
        if options.fresh == Fresh::New {
            return Err(Error::bad_input(
                "shards cannot share a bare --fresh; give every shard the same --fresh=NAME",
            ));
        }
        if options.out.is_none() || plan.twins.is_some() {
            return Err(Error::bad_input(
                "a shard is part of a replay, and needs a folder of its own; name one with --out",
            ));
        }
        let (source, count) = (&plan.experiment.source, self.count);
        let mut services = plan.recipe.live.iter();
        if let Some(service) = services.find(|it| it.settings.allow_writes && count > 1) {
            let message = "every shard runs the pilot, so a tool that writes could be called once by each; run this without --shard";
            return Err(source.error(&service.at, message));
        }
        for provider in plan.models.iter().map(|model| &model.provider) {
            let rates = [
                ("requests_per_minute", provider.limits.requests_per_minute),
                ("tokens_per_minute", provider.limits.tokens_per_minute),
            ];
            let is_short = |limit: Option<u32>| limit.is_some_and(|it| it < count);
            if let Some((key, _)) = rates.into_iter().find(|(_, limit)| is_short(*limit)) {
                return Err(source.error(
                    &At::top("providers").then(&provider.name).then(key),
                    format!("`{key}` is too low to divide among {count} shards; use fewer shards"),
                ));
            }
        }
        Ok(())
    }

    /// What its user should know before it starts.
    pub(super) fn notices(self, plan: &Plan, options: &RunOptions) -> Vec<String> {
        let count = self.count;
        let budget = self.order(plan.order()).budget_usd.filter(|_| count > 1);
        let budget = budget
            .map(|usd| format!("Shard {self} may spend ${usd:.4}, its part of `budget_usd`."));
        let mut notices = Vec::from_iter(budget);
        if options.batch && !options.batches_the_pilot() {
            let words = "The pilot is called directly, at the full price, so that the shards pay for it once. The rest is batched.";
            notices.push(words.to_owned());
        }
        let providers = plan.models.iter().map(|it| it.provider.limits.concurrency);
        let services = plan.recipe.live.iter().map(|it| it.concurrency());
        if let Some(lowest) = providers.chain(services).min().filter(|&it| it < count) {
            notices.push(format!(
                "A `concurrency` of {lowest} cannot be divided among {count} shards, so each makes one call \
                 at a time. To keep that limit, run at most {lowest} at once."
            ));
        }
        notices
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
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn shares_make_up_the_whole(count in 1..40u32, events in 0..200usize, limit in 1..500u32) {
            let shards = || (0..count).map(|index| Shard { index, count });
            prop_assert!(shards().flat_map(|it| it.positions(events)).eq(0..events));
            prop_assert!(shards().all(|it| it.positions(events).len() <= events.div_ceil(count as usize)));
            prop_assert_eq!(shards().map(|it| it.part_of(limit)).sum::<u32>(), limit.max(count));
        }
    }
}
