//! Asks the candidate in a split, and says when the incumbent must answer after all.

use std::ops::Range;
use std::time::{Duration, Instant};

use bytes::Bytes;
use hyper::StatusCode;
use reenact_plan::Error;
use reenact_wire::{Api, Dialect, read_error};
use tokio::time::timeout;

use super::health::{Failure, Health};
use super::refusal::Refusal;
use super::upstream::{Arrival, Outbound, Upstream};
use super::{headers, splice};
use crate::counters::CandidateFailure;
use crate::file::target::Target;
use crate::record::tap::Tap;
use crate::settings::{Canary, Split};

const STREAM_FIRST_BYTE: Duration = Duration::from_secs(30);
/// The first byte of a reply that is not streamed comes only when all of it is written.
const WHOLE_FIRST_BYTE: Duration = Duration::from_secs(120);
const GIVING_UP: Duration = Duration::from_secs(5);

/// What must be known of a call to put it to the candidate.
pub(super) struct Shape {
    pub(super) api: Api,
    pub(super) body: Bytes,
    /// A call to a deployment need not name a model in its body.
    pub(super) model_at: Option<Range<usize>>,
    pub(super) stream: bool,
}

pub(super) struct Candidate {
    target: Target,
    /// `None` if it is on the incumbent's provider.
    elsewhere: Option<Upstream>,
    first_byte: Option<Duration>,
    pub(super) health: Health,
}

impl Candidate {
    pub(super) async fn new(
        canary: &Canary,
        target: &Target,
        split: &Split,
        health: Health,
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
            health,
        })
    }

    /// The candidate's reply to a call that was written for the incumbent, once it has begun well.
    pub(super) async fn ask(
        &self,
        home: &Upstream,
        call: &Outbound,
        shape: &Shape,
        tap: &mut Tap,
    ) -> Result<Arrival, Failure> {
        if !self.health.breaker.allows(Instant::now()) {
            let words = "is paused after failing several times in a row";
            return Err(Failure::new(CandidateFailure::Paused, words));
        }
        let (outbound, body) = self.rewrite(call, shape, tap);
        let usual = match shape.stream {
            true => STREAM_FIRST_BYTE,
            false => WHOLE_FIRST_BYTE,
        };
        let upstream = self.elsewhere.as_ref().unwrap_or(home);
        let begun = begin(upstream, outbound, body, self.target.id());
        let begun = timeout(self.first_byte.unwrap_or(usual), begun).await;
        begun.unwrap_or_else(|_| Err(Refusal::Silent.into()))
    }

    /// The silence after which a client that leaves has given up, and not changed its mind.
    pub(super) fn giving_up(&self) -> Duration {
        self.first_byte.map_or(GIVING_UP, |it| it.min(GIVING_UP))
    }

    fn rewrite(&self, call: &Outbound, shape: &Shape, tap: &mut Tap) -> (Outbound, Bytes) {
        let body = splice::with_model(&shape.body, shape.model_at.clone(), self.target.id());
        let dialect = Dialect {
            api: shape.api,
            ..self.target.dialect().clone()
        };
        let changed = splice::with_settings(&body, self.target.overrides(), &dialect);
        let changed = changed.map(|it| Bytes::from(it.into_boxed_slice()));
        tap.sent_to_candidate(self.target.id(), changed.as_ref());
        let (root, query, headers) = match &self.elsewhere {
            None => (None, call.query.clone(), call.headers.clone()),
            // A query may hold a credential too.
            Some(other) => (
                Some(&other.root),
                None,
                headers::for_stranger(&call.headers, &other.headers),
            ),
        };
        let outbound = Outbound {
            method: call.method.clone(),
            destination: match root {
                None => call.destination.with_model(self.target.id()),
                Some(root) => root.counterpart(&call.destination, self.target.id()),
            },
            query,
            headers,
        };
        (outbound, changed.unwrap_or_else(|| body.into()))
    }
}

async fn begin(
    upstream: &Upstream,
    outbound: Outbound,
    body: Bytes,
    model: &str,
) -> Result<Arrival, Failure> {
    let mut arrival = upstream.send(outbound, body.into()).await?;
    let status = arrival.status;
    if !status.is_success() {
        let hint = match status {
            StatusCode::BAD_REQUEST => {
                " (if it takes other settings, give it `drop_params`)".into()
            }
            StatusCode::NOT_FOUND => {
                format!(" (check that its provider has a model named `{model}`)")
            }
            _ => String::new(),
        };
        return Err(Failure {
            kind: CandidateFailure::Error,
            status: Some(status),
            words: format!("answered with HTTP {}{hint}", status.as_u16()),
        });
    }
    let first = arrival.peek().await?;
    if first.is_empty() || first.trim_ascii_start().starts_with(b"<") || opens_with_error(first) {
        let words = "sent an error, a web page or nothing in place of a reply";
        return Err(Failure::new(CandidateFailure::Error, words));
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
        Self::new(kind, words)
    }
}
