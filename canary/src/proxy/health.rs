//! Keeps account of the candidate's failures: for the breaker, the metrics and the operator.

use std::sync::{Arc, Once};
use std::time::Instant;

use hyper::StatusCode;

use super::breaker::Breaker;
use super::refusal::Refusal;
use super::upstream::UpstreamReply;
use crate::counters::{CandidateFailure, Counters};
use crate::notice::Notice;

pub struct Health {
    pub breaker: Breaker,
    counters: Arc<Counters>,
    notice: Notice,
    told: [Once; CandidateFailure::ALL.len()],
}

pub struct Failure {
    pub kind: CandidateFailure,
    pub status: Option<StatusCode>,
    /// Completes "the candidate ...". It holds none of the call's text.
    pub message: String,
}

/// A failure before the reply began. Unless it is excused, it is counted when this is dropped.
pub struct PendingFailure<'a> {
    health: &'a Health,
    failure: Failure,
    is_excused: bool,
}

impl Health {
    pub fn new(counters: Arc<Counters>, notice: Notice) -> Self {
        Self {
            breaker: Breaker::default(),
            counters,
            notice,
            told: [const { Once::new() }; _],
        }
    }

    /// Tells the breaker at once, so that other calls need not wait for the incumbent's reply to
    /// this one.
    pub fn pending_failure(&self, failure: Failure) -> PendingFailure<'_> {
        match failure.status {
            _ if failure.kind == CandidateFailure::Paused => {}
            // The candidate is up, and may well accept the next call.
            Some(status) if !status.is_server_error() => self.breaker.answered(),
            _ => self.breaker.failed(Instant::now()),
        }
        PendingFailure {
            health: self,
            failure,
            is_excused: false,
        }
    }

    /// Counts a failure that has reached the client.
    pub fn count_visible_failure(&self, kind: CandidateFailure, message: &str) {
        self.breaker.failed(Instant::now());
        self.count(kind, message, "Retries of such calls");
    }

    fn count(&self, kind: CandidateFailure, message: &str, calls: &str) {
        self.counters.count_candidate_failure(kind);
        self.told[kind as usize].call_once(|| {
            (self.notice)(format!(
                "warning: the candidate {message}. {calls} go to the incumbent, and /metrics counts \
                 the failures."
            ));
        });
    }
}

impl Failure {
    pub fn new(kind: CandidateFailure, message: impl Into<String>) -> Self {
        Self {
            kind,
            status: None,
            message: message.into(),
        }
    }
}

impl PendingFailure<'_> {
    pub fn status(&self) -> Option<u16> {
        self.failure.status.map(|status| status.as_u16())
    }

    /// Whether the incumbent failed in the same way, so that the call or the provider is at fault.
    pub fn excuse_if_same_as(mut self, incumbents: &Result<UpstreamReply, Refusal>) -> bool {
        self.is_excused = match incumbents {
            Ok(response) => self.failure.status == Some(response.status),
            Err(Refusal::Unreachable(_)) => self.failure.kind == CandidateFailure::Unreachable,
            Err(_) => false,
        };
        if self.is_excused {
            self.health.breaker.answered();
        }
        self.is_excused
    }
}

impl Drop for PendingFailure<'_> {
    fn drop(&mut self) {
        if !self.is_excused {
            (self.health).count(self.failure.kind, &self.failure.message, "Such calls");
        }
    }
}
