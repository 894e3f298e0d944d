//! Limits how many calls a provider gets at once, and in each minute.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use crate::rate::Rate;

/// A lowered concurrency rises by one after this many replies, or by a quarter in each round of
/// calls.
const REPLIES_PER_SLOT: u32 = 4;

/// A provider's limits on concurrency and rate. A limit of 0 counts as 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most calls at once.
    pub concurrency: u32,
    /// The most requests in any minute, retries included.
    pub requests_per_minute: Option<u32>,
    /// The most tokens in any minute, by the calls' own estimates.
    pub tokens_per_minute: Option<u32>,
}

/// Admits calls to one provider in the order they came, within its [`Limits`].
#[derive(Debug)]
pub struct Gate {
    concurrency: u32,
    /// The call at the head of the queue holds this lock, which is fair.
    head: tokio::sync::Mutex<Rates>,
    slots: Mutex<Slots>,
    /// Wakes the head of the queue.
    freed: Notify,
}

#[derive(Debug)]
struct Rates {
    requests: Option<Rate>,
    tokens: Option<Rate>,
}

#[derive(Debug, Default)]
struct Slots {
    allowed: u32,
    taken: u32,
    /// Counts the halvings. A call sent before the last one says nothing about the new level.
    round: u64,
    replies: u32,
    held_until: Option<Instant>,
    held_since_reply: Duration,
}

impl Gate {
    /// A gate to share among everything that calls the provider.
    pub fn new(limits: Limits) -> Arc<Self> {
        let concurrency = limits.concurrency.max(1);
        Arc::new(Self {
            concurrency,
            head: tokio::sync::Mutex::new(Rates {
                requests: limits.requests_per_minute.map(Rate::per_minute),
                tokens: limits.tokens_per_minute.map(Rate::per_minute),
            }),
            slots: Mutex::new(Slots {
                allowed: concurrency,
                ..Slots::default()
            }),
            freed: Notify::new(),
        })
    }

    /// Waits for a turn to send. It is safe to cancel.
    pub(crate) async fn enter(self: &Arc<Self>, tokens: u64) -> Slot {
        let mut head = self.head.lock().await;
        let rates = &mut *head;
        let mut charges = [(&mut rates.requests, 1), (&mut rates.tokens, tokens)];
        for (rate, amount) in &mut charges {
            if let Some(rate) = rate {
                rate.make_room(*amount).await;
            }
        }
        let slot = self.take_slot().await;
        for (rate, amount) in charges {
            if let Some(rate) = rate {
                rate.record(amount);
            }
        }
        slot
    }

    async fn take_slot(self: &Arc<Self>) -> Slot {
        loop {
            let hold = {
                let mut slots = self.slots();
                slots.held_until.take_if(|until| *until <= Instant::now());
                if slots.held_until.is_none() && slots.taken < slots.allowed {
                    slots.taken += 1;
                    return Slot {
                        gate: Arc::clone(self),
                        round: slots.round,
                    };
                }
                slots.held_until
            };
            match hold {
                Some(until) => sleep_until(until).await,
                None => self.freed.notified().await,
            }
        }
    }

    /// How long the server's rate limits have held all calls since its last reply.
    pub(crate) fn held_since_reply(&self) -> Duration {
        self.slots().held_since_reply
    }

    fn slots(&self) -> MutexGuard<'_, Slots> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The right to have one call in flight. Dropping it admits the next call.
#[derive(Debug)]
pub struct Slot {
    gate: Arc<Gate>,
    round: u64,
}

impl Slot {
    /// Reports a reply, which lets a lowered concurrency recover.
    pub(crate) fn answered(&self) {
        let mut slots = self.gate.slots();
        slots.held_since_reply = Duration::ZERO;
        if slots.round != self.round || slots.allowed == self.gate.concurrency {
            return;
        }
        slots.replies += 1;
        if slots.replies >= REPLIES_PER_SLOT.min(slots.allowed) {
            slots.replies = 0;
            slots.allowed += 1;
            self.gate.freed.notify_one();
        }
    }

    /// Reports a rate limit: halves the concurrency, and holds new sends for the server's delay.
    pub(crate) fn throttled(&self, delay: Option<Duration>) {
        let mut slots = self.gate.slots();
        if slots.round == self.round {
            slots.round += 1;
            slots.replies = 0;
            slots.allowed = (slots.allowed / 2).max(1);
        }
        if let Some(delay) = delay {
            let now = Instant::now();
            let open_at = slots.held_until.map_or(now, |until| until.max(now));
            slots.held_since_reply += (now + delay).saturating_duration_since(open_at);
            slots.held_until = Some(open_at.max(now + delay));
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.gate.slots().taken -= 1;
        self.gate.freed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use tokio::time::{sleep, timeout};

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn gate(concurrency: u32, requests: Option<u32>, tokens: Option<u32>) -> Arc<Gate> {
        Gate::new(Limits {
            concurrency,
            requests_per_minute: requests,
            tokens_per_minute: tokens,
        })
    }

    async fn fill(gate: &Arc<Gate>) -> Vec<Slot> {
        let mut slots = Vec::new();
        while let Ok(slot) = timeout(SECOND, gate.enter(0)).await {
            slots.push(slot);
        }
        slots
    }

    /// When each call is admitted, on a paused clock. A call is (idle seconds before it, tokens).
    #[tokio::main(flavor = "current_thread", start_paused = true)]
    async fn admitted(
        requests: Option<u32>,
        tokens: Option<u32>,
        calls: &[(u32, u64)],
    ) -> Vec<Duration> {
        let (gate, start) = (gate(8, requests, tokens), Instant::now());
        let mut times = Vec::new();
        for &(idle, tokens) in calls {
            sleep(SECOND * idle).await;
            gate.enter(tokens).await;
            times.push(start.elapsed());
        }
        times
    }

    #[test]
    fn requests_are_spread_and_reach_the_limit() {
        let times = admitted(Some(120), None, &[(0, 0); 300]);
        let within = |seconds| times.iter().filter(|&&at| at < SECOND * seconds).count();
        assert_eq!([within(1), within(60), within(120)], [3, 120, 240]);
    }

    #[test]
    fn a_request_as_large_as_the_limit_gets_a_minute_to_itself() {
        let calls = [(0, 100_000), (0, 10), (0, u64::MAX), (0, 10)];
        assert_eq!(
            admitted(None, Some(100_000), &calls),
            [0, 60, 120, 180].map(|s| SECOND * s)
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_minute_holds_more_than_the_limits(
            calls in prop::collection::vec((0..3u32, prop_oneof![9 => 0..3_000u64, 1 => 0..=100_000u64]), 1..120),
        ) {
            let times = admitted(Some(20), Some(100_000), &calls);
            for (first, &start) in times.iter().enumerate() {
                let count = times[first..].partition_point(|&at| at < start + SECOND * 60);
                let tokens: u64 = calls[first..first + count].iter().map(|call| call.1).sum();
                prop_assert!(count <= 20 && tokens <= 100_000, "{count} calls, {tokens} tokens");
            }
        }
    }

    #[tokio::test(start_paused = true)]
    async fn concurrency_halves_once_for_a_burst_and_recovers() {
        let gate = gate(16, None, None);
        fill(&gate)
            .await
            .iter()
            .for_each(|slot| slot.throttled(None));
        let mut levels = Vec::new();
        for _ in 0..6 {
            let slots = fill(&gate).await;
            levels.push(slots.len());
            slots.iter().for_each(Slot::answered);
        }
        assert_eq!(levels, [8, 10, 12, 15, 16, 16]);
    }

    #[tokio::test(start_paused = true)]
    async fn the_servers_delay_holds_every_send() {
        let (gate, start) = (gate(3, None, None), Instant::now());
        for (slot, delay) in [(gate.enter(0).await, 30), (gate.enter(0).await, 10)] {
            slot.throttled(Some(SECOND * delay));
        }
        let slot = gate.enter(0).await;
        assert_eq!([start.elapsed(), gate.held_since_reply()], [SECOND * 30; 2]);
        slot.answered();
        assert_eq!(gate.held_since_reply(), Duration::ZERO);
    }

    #[tokio::test(start_paused = true)]
    async fn small_calls_do_not_overtake_a_large_one() {
        let (gate, start) = (gate(4, None, Some(6_000)), Instant::now());
        let enter = async |tokens| {
            gate.enter(tokens).await;
            start.elapsed().as_secs()
        };
        assert_eq!(tokio::join!(enter(10), enter(5_995), enter(1)), (0, 60, 60));
    }
}
