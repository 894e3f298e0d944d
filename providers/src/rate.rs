//! A limit on requests or tokens per minute.
//!
//! A bucket alone cannot keep it: one deep enough for a request as large as the limit admits twice
//! the limit in a minute. So a shallow bucket spreads the sends out, and a ledger caps each minute.

use std::collections::VecDeque;
use std::num::NonZeroU32;
use std::time::Duration;

use governor::clock::Clock;
use governor::middleware::NoOpMiddleware;
use governor::state::{InMemoryState, NotKeyed};
use governor::{Quota, RateLimiter};
use tokio::time::{Instant, sleep, sleep_until};

const MINUTE: Duration = Duration::from_secs(60);

/// Time as the runtime's timers see it.
#[derive(Debug)]
struct RuntimeClock(Instant);

impl Clock for RuntimeClock {
    type Instant = Duration;

    fn now(&self) -> Duration {
        self.0.elapsed()
    }
}

#[derive(Debug)]
pub(crate) struct Rate {
    limit: u64,
    burst: NonZeroU32,
    bucket: RateLimiter<NotKeyed, InMemoryState, RuntimeClock, NoOpMiddleware<Duration>>,
    /// When each recent send stops counting, and its size.
    ledger: VecDeque<(Instant, u64)>,
    in_ledger: u64,
}

impl Rate {
    pub(crate) fn per_minute(limit: u32) -> Self {
        let limit = NonZeroU32::new(limit).unwrap_or(NonZeroU32::MIN);
        let burst = NonZeroU32::new(limit.get() / 60).unwrap_or(NonZeroU32::MIN);
        let quota = Quota::per_minute(limit).allow_burst(burst);
        Self {
            limit: limit.get().into(),
            burst,
            bucket: RateLimiter::direct_with_clock(quota, RuntimeClock(Instant::now())),
            ledger: VecDeque::new(),
            in_ledger: 0,
        }
    }

    /// Waits until `amount` may be sent. More than the limit gets a minute to itself.
    pub(crate) async fn make_room(&mut self, amount: u64) {
        let amount = amount.min(self.limit);
        while let Some(&(expiry, size)) = self.ledger.front() {
            if expiry > Instant::now() {
                if self.in_ledger + amount <= self.limit {
                    break;
                }
                sleep_until(expiry).await;
            }
            self.ledger.pop_front();
            self.in_ledger -= size;
        }
        let cells = u32::try_from(amount).ok().and_then(NonZeroU32::new);
        let cells = cells.unwrap_or(NonZeroU32::MIN).min(self.burst);
        while let Ok(Err(early)) = self.bucket.check_n(cells) {
            sleep(early.wait_time_from(self.bucket.clock().now())).await;
        }
    }

    /// Counts `amount` as sent now.
    pub(crate) fn record(&mut self, amount: u64) {
        let amount = amount.min(self.limit);
        self.ledger.push_back((Instant::now() + MINUTE, amount));
        self.in_ledger += amount;
    }
}
