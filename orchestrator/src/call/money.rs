//! What a run has spent.

use std::{
    collections::HashSet,
    fs::File,
    io,
    ops::{Add, AddAssign, Mul, SubAssign},
};

use reenact_analysis::Calls;
use reenact_cache::Key;
use reenact_providers::Price;
use reenact_wire::Usage;

use crate::folder::record::{Purpose, Record, Status, scan_unchecked};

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

    /// What a call of this price costs in a batch.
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
    paid: u64,
    cached: u64,
    /// A failure counts until the call is answered, so a resumed run counts as a whole one does.
    failed: HashSet<Key>,
    spent: Money,
    saved: Money,
    /// Replies that came with no usage, or from a model with no price.
    unpriced: u64,
}

impl Ledger {
    /// Counts a line of the journal. Live tools are neither counted nor paid for.
    pub fn add_record(&mut self, record: &Record, price: Option<&Price>) {
        let price = record.price.as_ref().or(price);
        match (&record.reply, record.status) {
            _ if record.call.purpose == Purpose::Live => {}
            (None, _) => self.add_failed(record.key),
            (Some(_), Status::Cached) => self.add_cached(record.key),
            (Some(reply), Status::Batched) => {
                self.add_batched(record.key, price, reply.usage.as_ref());
            }
            (Some(reply), _) => {
                self.add_paid(record.key, price, reply.usage.as_ref());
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

    /// Counts a reply that was paid for, and gives its cost if that is known.
    pub fn add_paid(
        &mut self,
        key: Key,
        price: Option<&Price>,
        usage: Option<&Usage>,
    ) -> Option<Money> {
        self.add_billed(key, price, usage, |full| full)
    }

    /// Like [`Self::add_paid`], for a reply that came in a batch.
    pub fn add_batched(
        &mut self,
        key: Key,
        price: Option<&Price>,
        usage: Option<&Usage>,
    ) -> Option<Money> {
        self.add_billed(key, price, usage, Money::batched)
    }

    fn add_billed(
        &mut self,
        key: Key,
        price: Option<&Price>,
        usage: Option<&Usage>,
        billed: fn(Money) -> Money,
    ) -> Option<Money> {
        self.paid += 1;
        self.failed.remove(&key);
        let Some((price, usage)) = price.zip(usage) else {
            self.unpriced += 1;
            return None;
        };
        let cost = billed(Money::from_usd(price.cost(usage)));
        self.spent += cost;
        self.saved += billed(Money::from_usd(price.cost_uncached(usage)));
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

    pub fn saved_usd(&self) -> Option<f64> {
        (self.unpriced == 0).then(|| self.saved.usd())
    }
}

/// What the calls in a journal cost, by whichever of its lines can still be read. A line that
/// cannot is taken to have cost as much as the dearest that can.
pub fn spend_in(journal: &File, price: impl Fn(&str) -> Option<Price>) -> io::Result<Money> {
    let (mut ledger, mut dearest) = (Ledger::default(), Money::default());
    let scanned = scan_unchecked(journal, |record, _| {
        let before = ledger.spent;
        ledger.add_record(&record, price(&record.model).as_ref());
        dearest = dearest.max(Money(ledger.spent.0 - before.0));
        Ok(())
    })?;
    Ok(ledger.spent + dearest * u32::try_from(scanned.unreadable_lines).unwrap_or(u32::MAX))
}
