//! Asks the candidate in a split, and says when the incumbent must answer after all.

use std::ops::Range;
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use hyper::StatusCode;
use reenact_orchestrator::Error;
use reenact_wire::{Api, Dialect, read_error};
use tokio::time::timeout;

use super::breaker::Breaker;
use super::refusal::Refusal;
use super::upstream::{Arrival, Outbound, Upstream};
use super::{Notice, headers, splice};
use crate::counters::{CandidateFailure, Counters, Ending};
use crate::record::Tap;
use crate::settings::{Canary, Split, Target};

const STREAM_FIRST_BYTE: Duration = Duration::from_secs(30);
/// The first byte of a reply that is not streamed comes only when all of it is written.
const WHOLE_FIRST_BYTE: Duration = Duration::from_secs(120);
/// A client that leaves after this long has given up on the candidate, and not changed its mind.
const GIVING_UP: Duration = Duration::from_secs(5);

/// What must be known of a call to put it to the candidate.
pub(super) struct Shape {
    pub(super) api: Api,
    pub(super) model_at: Range<usize>,
    pub(super) stream: bool,
}

pub(super) struct Candidate {
    target: Target,
    /// `None` if it is on the incumbent's provider.
    elsewhere: Option<Upstream>,
    first_byte: Option<Duration>,
    breaker: Breaker,
    counters: Arc<Counters>,
    notice: Notice,
    told: [Once; CandidateFailure::ALL.len()],
}

struct Failure {
    kind: CandidateFailure,
    /// Whether the next call would fail too, whoever makes it.
    is_outage: bool,
    /// Follows "the candidate". It holds nothing of the call.
    words: String,
}

impl Candidate {
    pub(super) async fn new(
        canary: &Canary,
        target: &Target,
        split: &Split,
        counters: Arc<Counters>,
        notice: Notice,
    ) -> Result<Self, Error> {
        let elsewhere = match target.shares_provider_with(&canary.incumbent) {
            true => None,
            false => Some(Upstream::new(
                canary,
                target,
                target.route_with_key().await?,
            )?),
        };
        Ok(Self {
            target: target.clone(),
            elsewhere,
            first_byte: split.first_byte,
            breaker: Breaker::default(),
            counters,
            notice,
            told: [const { Once::new() }; _],
        })
    }

    /// The candidate's reply to a call that was written for the incumbent, once it has begun well.
    pub(super) async fn ask(
        &self,
        home: &Upstream,
        call: &Outbound,
        shape: Shape,
        tap: &mut Tap,
    ) -> Option<Arrival> {
        if !self.breaker.allows(Instant::now()) {
            let words = "is paused after failing several times in a row";
            return self.count(CandidateFailure::Paused, words);
        }
        let outbound = self.rewrite(call, &shape, tap)?;
        let usual = match shape.stream {
            true => STREAM_FIRST_BYTE,
            false => WHOLE_FIRST_BYTE,
        };
        let upstream = self.elsewhere.as_ref().unwrap_or(home);
        let mut waiting = Waiting(&self.breaker, Some(Instant::now()));
        let begun = timeout(self.first_byte.unwrap_or(usual), begin(upstream, outbound)).await;
        waiting.1 = None;
        let begun = begun.unwrap_or_else(|_| Err(Refusal::Silent.into()));
        match &begun {
            Err(failure) if failure.is_outage => self.breaker.failed(Instant::now()),
            Err(_) => self.breaker.answered(),
            // The breaker hears of it when the reply ends.
            Ok(_) => {}
        }
        begun.map_or_else(|failure| self.count(failure.kind, &failure.words), Some)
    }

    /// Takes note of how a reply that it began has ended.
    pub(super) fn ended(&self, ending: Ending) {
        match ending {
            Ending::Broken => self.breaker.failed(Instant::now()),
            Ending::Served => self.breaker.answered(),
            _ => {}
        }
    }

    fn rewrite(&self, call: &Outbound, shape: &Shape, tap: &mut Tap) -> Option<Outbound> {
        let body = splice::with_model(&call.body, shape.model_at.clone(), self.target.id())?;
        let dialect = Dialect {
            api: shape.api,
            ..self.target.dialect().clone()
        };
        let changed = splice::with_settings(&body, self.target.overrides(), &dialect);
        tap.sent_to_candidate(self.target.id(), changed.as_deref());
        let (query, headers) = match &self.elsewhere {
            None => (call.query.clone(), call.headers.clone()),
            // A query may hold a credential too.
            Some(other) => (None, headers::for_stranger(&call.headers, &other.headers)),
        };
        Some(Outbound {
            method: call.method.clone(),
            rest: call.rest.clone(),
            query,
            headers,
            body: changed.unwrap_or(body).into(),
        })
    }

    fn count(&self, kind: CandidateFailure, words: &str) -> Option<Arrival> {
        self.counters.count_candidate_failure(kind);
        self.told[kind as usize].call_once(|| {
            (self.notice)(format!(
                "warning: the candidate {words}. The incumbent answers such calls, and /metrics \
                 counts them."
            ));
        });
        None
    }
}

async fn begin(upstream: &Upstream, outbound: Outbound) -> Result<Arrival, Failure> {
    let mut arrival = upstream.send(outbound).await?;
    let status = arrival.status;
    let refused = |is_outage, words| Failure {
        kind: CandidateFailure::Error,
        is_outage,
        words,
    };
    if !status.is_success() {
        let hint = match status {
            StatusCode::BAD_REQUEST => " (if it takes other settings, give it `drop_params`)",
            _ => "",
        };
        let words = format!("answered with HTTP {}{hint}", status.as_u16());
        return Err(refused(status.is_server_error(), words));
    }
    let first = arrival.peek().await?;
    if first.is_empty() || opens_with_error(first) {
        return Err(refused(
            true,
            "sent an error or nothing in place of a reply".into(),
        ));
    }
    Ok(arrival)
}

/// An overloaded server may answer 200, and make an error its body or its first event.
fn opens_with_error(first: &[u8]) -> bool {
    let mut lines = first.split(|&byte| byte == b'\n');
    let event = lines.find_map(|line| line.strip_prefix(b"data:"));
    let json = event.unwrap_or(first);
    memchr::memmem::find(json, b"\"error\"").is_some() && read_error(json).is_some()
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        let (kind, words) = match refusal {
            Refusal::Unreachable(why) => (
                CandidateFailure::Unreachable,
                format!("cannot be reached: {why}"),
            ),
            _ => (
                CandidateFailure::Silent,
                "was too slow to begin a reply (`first_byte_s` in [split] allows more)".into(),
            ),
        };
        Self {
            kind,
            is_outage: true,
            words,
        }
    }
}

/// A wait that began at this time. Callers whose own timeout is the shorter must trip the breaker too.
struct Waiting<'a>(&'a Breaker, Option<Instant>);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if self.1.is_some_and(|since| since.elapsed() >= GIVING_UP) {
            self.0.failed(Instant::now());
        }
    }
}
