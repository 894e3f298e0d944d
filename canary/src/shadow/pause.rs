//! Holds the shadow back while its calls fail, so that an outage costs neither money nor quota.

use std::time::{Duration, Instant};

const FIRST: Duration = Duration::from_secs(1);
const LONGEST: Duration = Duration::from_secs(300);
/// This many turns that fail in a row are taken for an outage.
const FAILURES_IN_A_ROW: u32 = 5;

#[derive(Debug, Default)]
pub struct Pause {
    until: Option<Instant>,
    length: Duration,
    failures: u32,
}

impl Pause {
    pub fn is_active(&self, now: Instant) -> bool {
        self.until.is_some_and(|until| now < until)
    }

    pub fn succeed(&mut self) {
        *self = Self::default();
    }

    /// Counts a failure that may affect only one turn, and returns whether it is part of an outage.
    pub fn fail(&mut self, now: Instant) -> bool {
        self.failures = self.failures.saturating_add(1);
        let is_outage = self.failures > FAILURES_IN_A_ROW;
        if is_outage {
            self.begin(now);
        }
        is_outage
    }

    /// Each pause is twice as long as the last. Failures during a pause do not extend it.
    pub fn begin(&mut self, now: Instant) {
        if !self.is_active(now) {
            self.length = (self.length * 2).clamp(FIRST, LONGEST);
            self.until = Some(now + self.length);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_a_limit_and_end_with_a_success() {
        let (mut pause, mut now) = (Pause::default(), Instant::now());
        assert!((0..5).all(|_| !pause.fail(now)) && !pause.is_active(now));
        for seconds in [1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300] {
            assert!(pause.fail(now) && pause.fail(now));
            now += Duration::from_secs(seconds - 1);
            assert!(pause.is_active(now));
            now += Duration::from_secs(1);
            assert!(!pause.is_active(now));
        }
        pause.succeed();
        assert!(!pause.fail(now) && !pause.is_active(now));
    }
}
