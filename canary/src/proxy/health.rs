//! Keeps account of the candidate's failures: for the breaker, the metrics and the operator.

use std::sync::{Arc, Once};
use std::time::Instant;

use hyper::StatusCode;

use super::Notice;
use super::breaker::Breaker;
use super::refusal::Refusal;
use super::upstream::Arrival;
use crate::counters::{CandidateFailure, Counters};

pub(super) struct Health {
    pub(super) breaker: Breaker,
    counters: Arc<Counters>,
    notice: Notice,
    told: [Once; CandidateFailure::ALL.len()],
}

pub(super) struct Failure {
    pub(super) kind: CandidateFailure,
    pub(super) status: Option<StatusCode>,
    /// Follows "the candidate". It holds nothing of the call.
    pub(super) words: String,
}

/// A failure before the reply began. Unless it is excused, it is counted when this is dropped.
pub(super) struct Charge<'a> {
    health: &'a Health,
    failure: Failure,
    is_excused: bool,
}

impl Health {
    pub(super) fn new(counters: Arc<Counters>, notice: Notice) -> Self {
        Self {
            breaker: Breaker::default(),
            counters,
            notice,
            told: [const { Once::new() }; _],
        }
    }

    /// The breaker hears at once, so that other calls need not wait for the incumbent's word.
    pub(super) fn charge(&self, failure: Failure) -> Charge<'_> {
        match failure.status {
            _ if failure.kind == CandidateFailure::Paused => {}
            // The next caller's call may well be taken.
            Some(status) if !status.is_server_error() => self.breaker.answered(),
            _ => self.breaker.failed(Instant::now()),
        }
        Charge {
            health: self,
            failure,
            is_excused: false,
        }
    }

    /// Counts a failure that has reached the client.
    pub(super) fn let_down(&self, kind: CandidateFailure, words: &str) {
        self.breaker.failed(Instant::now());
        self.count(kind, words, "Retries of such calls");
    }

    fn count(&self, kind: CandidateFailure, words: &str, calls: &str) {
        self.counters.count_candidate_failure(kind);
        self.told[kind as usize].call_once(|| {
            (self.notice)(format!(
                "warning: the candidate {words}. {calls} go to the incumbent, and /metrics counts \
                 the failures."
            ));
        });
    }
}

impl Failure {
    pub(super) fn new(kind: CandidateFailure, words: impl Into<String>) -> Self {
        Self {
            kind,
            status: None,
            words: words.into(),
        }
    }
}

impl Charge<'_> {
    pub(super) fn status(&self) -> Option<u16> {
        self.failure.status.map(|it| it.as_u16())
    }

    /// Whether the incumbent failed in the same way, so that the call or the provider is at fault.
    pub(super) fn settle_by(mut self, incumbents: &Result<Arrival, Refusal>) -> bool {
        self.is_excused = match incumbents {
            Ok(arrival) => self.failure.status == Some(arrival.status),
            Err(Refusal::Unreachable(_)) => self.failure.kind == CandidateFailure::Unreachable,
            Err(_) => false,
        };
        if self.is_excused {
            self.health.breaker.answered();
        }
        self.is_excused
    }
}

impl Drop for Charge<'_> {
    fn drop(&mut self) {
        if !self.is_excused {
            (self.health).count(self.failure.kind, &self.failure.words, "Such calls");
        }
    }
}
