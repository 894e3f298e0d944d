//! A limit on requests or tokens per minute.
//!
//! A bucket alone cannot keep it: one deep enough for a request as large as the limit admits twice
//! the limit in a minute. So a shallow bucket spreads the sends out, and a list of recent sends
//! caps each minute.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

const MINUTE: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub(crate) struct Rate {
    limit: u64,
    /// What the bucket holds: a second's share of the limit.
    burst: u32,
    /// The time in which the bucket regains one unit.
    interval: Duration,
    /// When the bucket will be full again.
    full_at: Instant,
    /// When each recent send stops counting, and its size.
    recent: VecDeque<(Instant, u64)>,
    recent_total: u64,
}

impl Rate {
    pub(crate) fn per_minute(limit: u32) -> Self {
        let limit = limit.max(1);
        Self {
            limit: limit.into(),
            burst: (limit / 60).max(1),
            interval: MINUTE / limit,
            full_at: Instant::now(),
            recent: VecDeque::new(),
            recent_total: 0,
        }
    }

    /// Waits until `amount` may be sent. More than the limit gets a minute to itself.
    pub(crate) async fn make_room(&mut self, amount: u64) {
        let amount = amount.min(self.limit);
        while let Some(&(expiry, size)) = self.recent.front() {
            if expiry > Instant::now() {
                if self.recent_total + amount <= self.limit {
                    break;
                }
                sleep_until(expiry).await;
            }
            self.recent.pop_front();
            self.recent_total -= size;
        }
        let units = amount.clamp(1, self.burst.into()) as u32;
        let refill = self.full_at.saturating_duration_since(Instant::now());
        let wait = refill.saturating_sub(self.interval * (self.burst - units));
        if !wait.is_zero() {
            sleep(wait).await;
        }
        self.full_at = self.full_at.max(Instant::now()) + self.interval * units;
    }

    /// Counts `amount` as sent now.
    pub(crate) fn record(&mut self, amount: u64) {
        let amount = amount.min(self.limit);
        self.recent.push_back((Instant::now() + MINUTE, amount));
        self.recent_total += amount;
    }
}
