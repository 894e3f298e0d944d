//! What a run has spent.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::ops::{Add, AddAssign, Mul, SubAssign};
use std::path::Path;

use reenact_analysis::{Calls, Ending, RunFacts};
use reenact_cache::Key;
use reenact_providers::Price;
use reenact_wire::Usage;
use serde::Deserialize;

use crate::files::UNCONFIRMED;
use crate::journal::record::{CallStatus, Purpose, Record, scan_lines};

/// Picodollars, so that a total does not depend on the order in which replies arrived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Money(i128);

impl Money {
    const PER_USD: f64 = 1e12;

    pub fn from_usd(usd: f64) -> Self {
        Self((usd * Self::PER_USD).round() as i128)
    }

    pub fn usd(self) -> f64 {
        self.0 as f64 / Self::PER_USD
    }

    /// The price in a batch, given the full price.
    pub fn batched(self) -> Self {
        Self(self.0 / 2)
    }
}

impl Add for Money {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Mul<u32> for Money {
    type Output = Self;

    fn mul(self, times: u32) -> Self {
        Self(self.0.saturating_mul(times.into()))
    }
}

impl AddAssign for Money {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Money {
    fn sub_assign(&mut self, other: Self) {
        self.0 = self.0.saturating_sub(other.0);
    }
}

/// A folder's calls and their cost, which follow from its journal alone.
#[derive(Debug, Default)]
pub struct Ledger {
    prices: HashMap<String, Option<Price>>,
    paid: u64,
    cached: u64,
    has_batched: bool,
    /// A failure counts only until the call is answered, so resuming does not change the totals.
    failed: HashSet<Key>,
    spent: Money,
    saved: Money,
    /// Replies that came with no usage, or from a model with no price.
    unpriced: u64,
}

impl Ledger {
    /// `prices` has each model that may be called, by name.
    pub fn new<'a>(prices: impl IntoIterator<Item = (&'a str, Option<Price>)>) -> Self {
        let prices = prices
            .into_iter()
            .map(|(name, price)| (name.to_owned(), price));
        Self {
            prices: prices.collect(),
            ..Self::default()
        }
    }

    /// Counts a line of the journal. Live tools are neither counted nor paid for.
    pub fn add_record(&mut self, record: &Record) {
        let price = record
            .price
            .clone()
            .or_else(|| self.prices.get(&*record.model)?.clone());
        let price = price.as_ref();
        match (&record.reply, record.status) {
            _ if record.call.purpose == Purpose::Live => {}
            (None, _) => self.add_failed(record.key),
            (Some(_), CallStatus::Cached) => self.add_cached(record.key),
            (Some(reply), status) => {
                self.add_paid(record.key, status, price, reply.usage.as_ref());
            }
        }
    }

    pub fn add_cached(&mut self, key: Key) {
        self.cached += 1;
        self.failed.remove(&key);
    }

    pub fn add_failed(&mut self, key: Key) {
        self.failed.insert(key);
    }

    pub fn failed_keys(&self) -> &HashSet<Key> {
        &self.failed
    }

    pub fn calls(&self) -> Calls {
        let mut calls = Calls::default();
        calls.failed = self.failed.len() as u64;
        calls.sent = self.paid + calls.failed;
        calls.cached = self.cached;
        calls
    }

    /// Counts a reply that was paid for, and returns its cost if that is known.
    pub fn add_paid(
        &mut self,
        key: Key,
        status: CallStatus,
        price: Option<&Price>,
        usage: Option<&Usage>,
    ) -> Option<Money> {
        self.paid += 1;
        self.has_batched |= status == CallStatus::Batched;
        self.failed.remove(&key);
        let Some((price, usage)) = price.zip(usage) else {
            self.unpriced += 1;
            return None;
        };
        let billed = |usd| match status {
            CallStatus::Batched => Money::from_usd(usd).batched(),
            _ => Money::from_usd(usd),
        };
        let cost = billed(price.cost(usage));
        self.spent += cost;
        self.saved += billed(price.cost_uncached(usage));
        self.saved -= cost;
        Some(cost)
    }

    /// The cost of the replies whose cost is known.
    pub fn known_spend(&self) -> Money {
        self.spent
    }

    pub fn spent_usd(&self) -> Option<f64> {
        (self.unpriced == 0).then(|| self.spent.usd())
    }

    /// The summary's figures about calls. `unconfirmed` may have been billed on top of the journal.
    pub fn facts(&self, ending: Ending, unconfirmed: Option<Money>) -> RunFacts {
        let is_priced = self.prices.values().all(Option::is_some);
        RunFacts {
            ending,
            calls: self.calls(),
            spent_usd: self.spent_usd(),
            unconfirmed_usd: unconfirmed.filter(|_| is_priced).map(Money::usd),
            prompt_cache_saving_usd: (self.unpriced == 0).then(|| self.saved.usd()),
            batched: self.has_batched,
        }
    }

    /// The cost of a journal's calls, including altered lines. An unreadable line is assumed to
    /// have cost as much as the most expensive readable one.
    pub fn spend_in(mut self, journal: &File) -> io::Result<Money> {
        let mut highest = Money::default();
        let scanned = scan_lines(journal, &mut |line| {
            let before = self.spent;
            line.record.inspect(|record| self.add_record(record));
            highest = highest.max(Money(self.spent.0 - before.0));
            Ok(())
        })?;
        Ok(self.spent + highest * u32::try_from(scanned.unreadable_lines).unwrap_or(u32::MAX))
    }
}

/// The amount that may have been billed on top of a folder's journal.
pub fn stored_unconfirmed(folder: &Path) -> io::Result<Money> {
    #[derive(Deserialize)]
    struct Stored {
        usd: f64,
    }

    let usd = match fs::read(folder.join(UNCONFIRMED)) {
        Ok(bytes) if !bytes.is_empty() => serde_json::from_slice::<Stored>(&bytes)?.usd,
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => 0.0,
    };
    Ok(Money::from_usd(usd))
}
