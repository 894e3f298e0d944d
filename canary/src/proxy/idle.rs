//! Times out a call in which no bytes move. A call that keeps moving may take any time.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, Sleep, sleep};

use super::refusal::Refusal;

/// The side that the call is waiting for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Awaited {
    Client,
    Upstream,
    /// The client's body broke off.
    Nobody,
}

/// When a call last moved, in either direction.
#[derive(Clone)]
pub struct Progress(Arc<Mutex<(Instant, Awaited)>>);

pub struct IdleTimer {
    pub progress: Progress,
    limit: Duration,
    timer: Pin<Box<Sleep>>,
}

impl Progress {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new((Instant::now(), Awaited::Upstream))))
    }

    pub fn advance(&self) {
        *self.0.lock() = (Instant::now(), Awaited::Upstream);
    }

    pub fn awaits(&self, awaited: Awaited) {
        self.0.lock().1 = awaited;
    }

    pub fn has_broken_off(&self) -> bool {
        self.0.lock().1 == Awaited::Nobody
    }
}

impl IdleTimer {
    pub fn new(progress: Progress, limit: Duration) -> Self {
        Self {
            progress,
            limit,
            timer: Box::pin(sleep(limit)),
        }
    }

    /// Ready once the call has not moved for the limit.
    pub fn poll(&mut self, context: &mut Context<'_>) -> Poll<Refusal> {
        loop {
            ready!(self.timer.as_mut().poll(context));
            let (moved, awaited) = *self.progress.0.lock();
            let left = self.limit.saturating_sub(moved.elapsed());
            if left.is_zero() {
                return Poll::Ready(match awaited {
                    Awaited::Upstream => Refusal::Silent,
                    Awaited::Client => Refusal::SlowBody,
                    Awaited::Nobody => Refusal::BrokenBody,
                });
            }
            self.timer.set(sleep(left));
        }
    }
}
