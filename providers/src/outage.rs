//! Distinguishes a model that is down from a few requests that fail.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::retry::backoff;

/// An outage is suspected when the first tries of this many events fail in a row.
const MANY_EVENTS: usize = 8;
/// Where few events are under way at once, it is suspected after this many events and tries.
const FEW_EVENTS: usize = 3;
const MANY_TRIES: u32 = 24;

/// The tries at one model that have failed since its last reply.
#[derive(Debug, Default)]
pub struct Outage {
    streak: Mutex<Streak>,
    /// Each try takes this lock for reading, or for writing while an outage is suspected.
    permits: RwLock<()>,
}

#[derive(Debug, Default)]
struct Streak {
    tries: u32,
    /// Retries add no event, so one that always fails counts only until the next reply.
    events: HashSet<u64>,
    /// The tries that were made one at a time.
    alone: u32,
    asked_delay: Option<Duration>,
}

/// Permission to make one try.
#[expect(dead_code, reason = "the guards are only held")]
pub(crate) enum Permit<'a> {
    Shared(RwLockReadGuard<'a, ()>),
    Alone(RwLockWriteGuard<'a, ()>),
}

impl Streak {
    fn is_suspect(&self) -> bool {
        self.events.len() >= MANY_EVENTS
            || self.events.len() >= FEW_EVENTS && self.tries >= MANY_TRIES
    }
}

impl Outage {
    fn streak(&self) -> MutexGuard<'_, Streak> {
        self.streak.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// While an outage is suspected, tries go one at a time, with a growing wait before each.
    /// It gives `None` once more than `retries` of those have failed.
    pub(crate) async fn permit(&self, retries: u32) -> Option<Permit<'_>> {
        let shared = self.permits.read().await;
        if !self.streak().is_suspect() {
            return Some(Permit::Shared(shared));
        }
        drop(shared);
        let alone = self.permits.write().await;
        let wait = {
            let streak = self.streak();
            if !streak.is_suspect() {
                return Some(Permit::Shared(alone.downgrade()));
            } else if streak.alone > retries {
                return None;
            }
            streak.asked_delay.unwrap_or_else(|| backoff(streak.alone))
        };
        tokio::time::sleep(wait).await;
        Some(Permit::Alone(alone))
    }

    pub(crate) fn answered(&self) {
        *self.streak() = Streak::default();
    }

    /// `event` is given for a call's first try.
    pub(crate) fn failed(
        &self,
        permit: &Permit,
        event: Option<u64>,
        asked_delay: Option<Duration>,
    ) {
        let mut streak = self.streak();
        streak.tries += 1;
        streak.events.extend(event);
        streak.alone += u32::from(matches!(permit, Permit::Alone(_)));
        streak.asked_delay = asked_delay;
    }
}
