//! Sends a call to the candidate in a split, and says when the incumbent must answer instead.

use std::ops::Range;
use std::sync::Once;
use std::time::{Duration, Instant};

use bytes::Bytes;
use hyper::StatusCode;
use reenact_plan::Error;
use reenact_variants::SystemChange;
use reenact_wire::{Api, Dialect, read_error};
use tokio::time::timeout;

use super::health::{Failure, Health};
use super::intake::work_on;
use super::refusal::Refusal;
use super::system::with_system;
use super::upstream::{RequestHead, Upstream, UpstreamReply};
use super::{headers, rewrite};
use crate::counters::CandidateFailure;
use crate::notice::Notice;
use crate::record::recording::CallRecording;
use crate::settings::target::Target;
use crate::settings::{Canary, Split};

const STREAM_FIRST_BYTE: Duration = Duration::from_secs(30);
/// The first byte of a reply that is not streamed comes only when all of it is written.
const WHOLE_FIRST_BYTE: Duration = Duration::from_secs(120);
const GIVE_UP_AFTER: Duration = Duration::from_secs(5);

/// A call for the incumbent, with what is needed to rewrite it for the candidate.
pub struct IncumbentCall {
    pub api: Api,
    pub body: Bytes,
    /// A call to a deployment need not name a model in its body.
    pub model_at: Option<Range<usize>>,
    pub stream: bool,
}

pub struct Candidate {
    target: Target,
    /// `None` if it is on the incumbent's provider.
    own_upstream: Option<Upstream>,
    first_byte: Option<Duration>,
    system: Option<SystemChange>,
    told_of_same_prompt: Once,
    notice: Notice,
    pub health: Health,
}

impl Candidate {
    pub async fn new(
        canary: &Canary,
        target: &Target,
        split: &Split,
        health: Health,
        notice: Notice,
    ) -> Result<Self, Error> {
        let own_upstream = match target.shares_provider_with(&canary.incumbent) {
            true => None,
            false => Some(Upstream::new(canary, target, true).await?),
        };
        Ok(Self {
            target: target.clone(),
            own_upstream,
            first_byte: split.first_byte,
            system: canary.system.clone(),
            told_of_same_prompt: Once::new(),
            notice,
            health,
        })
    }

    /// Rewrites and sends the call, and returns once a successful reply has begun.
    pub async fn send(
        &self,
        incumbent: &Upstream,
        call: &RequestHead,
        original: &IncumbentCall,
        recording: &mut CallRecording,
    ) -> Result<UpstreamReply, Failure> {
        if !self.health.breaker.allows(Instant::now()) {
            let message = "is paused after failing several times in a row";
            return Err(Failure::new(CandidateFailure::Paused, message));
        }
        let (request_head, body) =
            work_on(&original.body, || self.rewrite(call, original, recording));
        let usual = match original.stream {
            true => STREAM_FIRST_BYTE,
            false => WHOLE_FIRST_BYTE,
        };
        let upstream = self.own_upstream.as_ref().unwrap_or(incumbent);
        let begun = begin(upstream, request_head, body, self.target.id());
        let begun = timeout(self.first_byte.unwrap_or(usual), begun).await;
        begun.unwrap_or_else(|_| Err(Refusal::Silent.into()))
    }

    /// A client that leaves after this much silence is taken to have timed out.
    pub fn give_up_after(&self) -> Duration {
        self.first_byte
            .map_or(GIVE_UP_AFTER, |limit| limit.min(GIVE_UP_AFTER))
    }

    fn with_own_prompt(&self, body: &[u8], api: Api) -> Option<Vec<u8>> {
        let changed = with_system(body, api, self.system.as_ref()?);
        if changed.is_none() {
            self.told_of_same_prompt.call_once(|| {
                let warning = "warning: `system` found nothing to change in a call, so the candidate \
                               got the application's own prompt. Check that it has the text to replace.";
                (self.notice)(warning.into());
            });
        }
        changed
    }

    fn rewrite(
        &self,
        call: &RequestHead,
        original: &IncumbentCall,
        recording: &mut CallRecording,
    ) -> (RequestHead, Bytes) {
        let id = self.target.id();
        let body = rewrite::with_model(&original.body, original.model_at.clone(), id);
        let dialect = Dialect {
            api: original.api,
            ..self.target.model.dialect.clone()
        };
        let changed = rewrite::with_settings(&body, &self.target.model.overrides, &dialect);
        let prompted = self.with_own_prompt(changed.as_ref().unwrap_or(&body), original.api);
        let changed = prompted
            .or(changed)
            .map(|body| Bytes::from(body.into_boxed_slice()));
        recording.sent_to_candidate(id, changed.as_ref());
        let (destination, query, headers) = match &self.own_upstream {
            None => (
                call.destination.with_model(id),
                call.query.clone(),
                call.headers.clone(),
            ),
            // The query is dropped, since it may hold a credential too.
            Some(other) => (
                other.root.counterpart(&call.destination, id),
                None,
                headers::for_other_provider(&call.headers, &other.headers),
            ),
        };
        let request_head = RequestHead {
            method: call.method.clone(),
            destination,
            query,
            headers,
        };
        (request_head, changed.unwrap_or_else(|| body.into()))
    }
}

async fn begin(
    upstream: &Upstream,
    request_head: RequestHead,
    body: Bytes,
    model: &str,
) -> Result<UpstreamReply, Failure> {
    let mut response = upstream.send(request_head, body.into()).await?;
    let status = response.status;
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
            message: format!("answered with HTTP {}{hint}", status.as_u16()),
        });
    }
    let first = response.peek().await?;
    if first.is_empty() || first.trim_ascii_start().starts_with(b"<") || opens_with_error(first) {
        let message = "sent an error, a web page or nothing in place of a reply";
        return Err(Failure::new(CandidateFailure::Error, message));
    }
    Ok(response)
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
        let (kind, message) = match refusal {
            Refusal::Unreachable(why) => (
                CandidateFailure::Unreachable,
                format!("cannot be reached: {why}"),
            ),
            _ => (
                CandidateFailure::Silent,
                "was too slow to begin a reply (`first_byte_s` in [split] allows more)".into(),
            ),
        };
        Self::new(kind, message)
    }
}
