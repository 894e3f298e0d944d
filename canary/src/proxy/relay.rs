//! Passes an upstream's reply on as it comes, and shows it to the recorder.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, ready};
use std::time::Instant;

use bytes::Bytes;
use http_body::{Body, Frame};
use http_body_util::{Either, Full};
use hyper::header::{CONTENT_LENGTH, HeaderValue};
use hyper::{HeaderMap, Response, StatusCode};
use reenact_wire::Api;

use super::candidate::Candidate;
use super::headers::{EVENT, remove_hop_by_hop};
use super::intake::{InFlight, Permits};
use super::refusal::Refusal;
use super::state::Proxy;
use super::upstream::{Download, UpstreamReply};
use crate::counters::{CandidateFailure, Ending};
use crate::id::EventId;
use crate::record::recording::{CallRecording, End, Fault};

/// The upstream's reply, or one of the proxy's own.
pub type Reply = Response<Either<Relay, Full<Bytes>>>;

/// One request for the upstream, from its admission on. Dropping it early means that the client left.
pub struct Exchange {
    proxy: Arc<Proxy>,
    /// Every model call has an id, whether or not it is recorded.
    pub id: Option<EventId>,
    /// Only a recorded call has a recording and permits.
    pub recording: Option<CallRecording>,
    pub permits: Option<Permits>,
    /// While the candidate has the call, when it was sent or last received bytes.
    pub candidate_active_at: Option<Instant>,
    _in_flight: InFlight,
    status: StatusCode,
    has_ended: bool,
}

impl Exchange {
    pub fn new(proxy: Arc<Proxy>) -> Self {
        Self {
            _in_flight: proxy.in_flight.clone(),
            proxy,
            id: None,
            recording: None,
            permits: None,
            candidate_active_at: None,
            status: StatusCode::OK,
            has_ended: false,
        }
    }

    /// Answers with the proxy's own error, for a call that got no reply.
    pub fn refuse(mut self, refusal: &Refusal, api: Api) -> Reply {
        let mut reply = refusal.reply(api);
        self.begin(reply.status(), reply.headers_mut());
        self.end(match refusal {
            Refusal::BrokenBody | Refusal::SlowBody => End::Left,
            _ => End::Broken,
        });
        reply
    }

    pub fn relay(mut self, response: UpstreamReply) -> Reply {
        let mut headers = response.headers;
        remove_hop_by_hop(&mut headers);
        if response.length.is_none() {
            headers.remove(CONTENT_LENGTH);
        }
        self.begin(response.status, &mut headers);
        if response.length == Some(0) {
            self.end(End::Complete);
        }
        let mut reply = Response::new(Either::Left(Relay {
            exchange: Box::new(self),
            first: response.first,
            body: response.body,
            left: response.length,
            failure: None,
        }));
        *reply.status_mut() = response.status;
        *reply.headers_mut() = headers;
        reply
    }

    fn begin(&mut self, status: StatusCode, headers: &mut HeaderMap) {
        self.status = status;
        if let Some(recording) = &mut self.recording {
            recording.head(status.as_u16(), headers);
        }
        if let Some(Ok(id)) = self.id.map(|id| HeaderValue::try_from(id.to_string())) {
            headers.insert(EVENT, id);
        }
    }

    fn end(&mut self, how: End) {
        if std::mem::replace(&mut self.has_ended, true) {
            return;
        }
        let fault = self
            .recording
            .take()
            .and_then(|recording| recording.end(how));
        let ending = match (fault, how) {
            (Some(Fault::Error), _) => Ending::UpstreamError,
            (Some(Fault::Broken), _) | (_, End::Broken) => Ending::Broken,
            (None, End::Left | End::GaveUp) => Ending::Abandoned,
            (None, End::Complete) if self.status.as_u16() < 400 => Ending::Served,
            (None, End::Complete) => Ending::UpstreamError,
        };
        self.proxy.counters.count_request(ending);
        let Some((Candidate { health, .. }, _)) = self.candidate() else {
            return;
        };
        match ending {
            Ending::Served => health.breaker.answered(),
            Ending::UpstreamError | Ending::Broken => {
                health.count_visible_failure(
                    CandidateFailure::Broken,
                    "began a reply and did not finish it",
                );
            }
            _ if how == End::GaveUp => {
                health.count_visible_failure(
                    CandidateFailure::Silent,
                    "was silent until the client left",
                );
            }
            _ => {}
        }
    }

    fn candidate(&self) -> Option<(&Candidate, Instant)> {
        (self
            .proxy
            .active_split
            .as_ref()
            .map(|active| &active.candidate))
        .zip(self.candidate_active_at)
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        // An SDK may hang up at a stream's last event, before HTTP's own end.
        if self
            .recording
            .as_ref()
            .is_some_and(CallRecording::is_complete)
        {
            self.end(End::Complete);
        } else if self.proxy.is_cutting_off.load(Relaxed) {
            // The proxy is stopping, which is not the candidate's failure.
            self.candidate_active_at = None;
            self.end(End::Broken);
        } else if (self.candidate())
            .is_some_and(|(candidate, active_at)| active_at.elapsed() >= candidate.give_up_after())
        {
            self.end(End::GaveUp);
        } else {
            self.end(End::Left);
        }
    }
}

/// The body of an upstream's reply. Dropping it closes the upstream's connection.
pub struct Relay {
    exchange: Box<Exchange>,
    first: Option<Bytes>,
    body: Download,
    /// The bytes still to come, if the upstream said. A client stops reading after the last.
    left: Option<u64>,
    failure: Option<Refusal>,
}

impl Relay {
    fn pass(&mut self, chunk: &Bytes) {
        if let Some(recording) = &mut self.exchange.recording {
            recording.feed(chunk);
        }
        if let Some(active_at) = &mut self.exchange.candidate_active_at {
            *active_at = Instant::now();
        }
        self.left = (self.left).map(|left| left.saturating_sub(chunk.len() as u64));
        if self.left == Some(0) {
            self.exchange.end(End::Complete);
        }
    }
}

impl Body for Relay {
    type Data = Bytes;
    type Error = Refusal;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        if let Some(failure) = self.failure.take() {
            return Poll::Ready(Some(Err(failure)));
        }
        let next = match self.first.take() {
            Some(chunk) => Some(Ok(Frame::data(chunk))),
            None => ready!(Pin::new(&mut self.body).poll_frame(context)),
        };
        match next {
            Some(Ok(frame)) => {
                if let Some(chunk) = frame.data_ref() {
                    self.pass(chunk);
                }
                Poll::Ready(Some(Ok(frame)))
            }
            Some(Err(failure)) => {
                self.exchange.end(End::Broken);
                // An error closes the connection at once, so the bytes before it get a chance to go
                // out first.
                self.failure = Some(failure);
                context.waker().wake_by_ref();
                Poll::Pending
            }
            None => {
                self.exchange.end(End::Complete);
                Poll::Ready(None)
            }
        }
    }
}
