//! Pauses a candidate that keeps failing, so that users do not each have to wait for it.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

const FAILURES_TO_PAUSE: u32 = 3;
const PAUSE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Breaker(Mutex<State>);

#[derive(Default)]
struct State {
    failures_in_a_row: u32,
    paused_until: Option<Instant>,
}

impl Breaker {
    /// Whether to try the candidate. After each pause, one call is let through as a probe.
    pub fn allows(&self, now: Instant) -> bool {
        let mut state = self.0.lock();
        let is_paused = state.paused_until.is_some_and(|until| now < until);
        if !is_paused && state.paused_until.is_some() {
            state.paused_until = Some(now + PAUSE);
        }
        !is_paused
    }

    /// Notes that the candidate is up, even if it refused the call.
    pub fn answered(&self) {
        *self.0.lock() = State::default();
    }

    pub fn failed(&self, now: Instant) {
        let mut state = self.0.lock();
        state.failures_in_a_row = state.failures_in_a_row.saturating_add(1);
        if state.failures_in_a_row >= FAILURES_TO_PAUSE {
            state.paused_until = Some(now + PAUSE);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_failures_in_a_row_pause_it() {
        let (breaker, now) = (Breaker::default(), Instant::now());
        for _ in 0..3 {
            breaker.answered();
            breaker.failed(now);
            breaker.failed(now);
            assert!(breaker.allows(now));
        }
        breaker.failed(now);
        assert!(!breaker.allows(now));
    }

    #[test]
    fn one_call_tries_after_each_pause_until_one_is_answered() {
        let (breaker, mut now) = (Breaker::default(), Instant::now());
        (0..FAILURES_TO_PAUSE).for_each(|_| breaker.failed(now));
        for _ in 0..2 {
            assert!(!breaker.allows(now + PAUSE / 2));
            now += PAUSE;
            assert_eq!([breaker.allows(now), breaker.allows(now)], [true, false]);
        }
        breaker.answered();
        assert_eq!([breaker.allows(now), breaker.allows(now)], [true, true]);
    }
}
