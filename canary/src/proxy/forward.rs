//! Sends a request to the upstream, or to the candidate if its turn is in that arm.

use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use hyper::header::{ACCEPT_ENCODING, HeaderValue};
use hyper::http::request::Parts;
use hyper::upgrade::OnUpgrade;
use jiff::Timestamp;
use reenact_wire::Api;

use super::arrival::Arrival;
use super::candidate::IncumbentCall;
use super::headers;
use super::health::PendingFailure;
use super::intake::CallBody;
use super::refusal::Refusal;
use super::relay::{Exchange, Reply};
use super::route;
use super::state::{ActiveSplit, Proxy};
use super::tunnel::{self, Tunnel};
use super::upload::{ClientBody, Upload};
use super::upstream::{RequestHead, UpstreamReply};
use crate::counters::{CandidateFailure, Dropped, Ending};
use crate::id::{Arm, EventId};
use crate::record::turn::RetryCause;

pub async fn forward(proxy: Arc<Proxy>, mut head: Parts, body: ClientBody) -> Reply {
    let destination = proxy.upstream.root.find(head.uri.path());
    let called = destination.model_api(&head.method);
    if let Err(refusal) = admit(&proxy, &mut head) {
        proxy.counters.count_request(Ending::Refused);
        return refusal.reply(called.unwrap_or(proxy.canary.incumbent.api()));
    }
    let mut exchange = Exchange::new(proxy.clone());
    let websocket = tunnel::asked_for(&mut head);
    let mut call = RequestHead {
        query: head.uri.query().map(Into::into),
        headers: headers::for_upstream(head.headers.clone(), &proxy.via),
        method: head.method,
        destination,
    };
    let Some(api) = called else {
        let api = proxy.canary.incumbent.api();
        return pass(&proxy, exchange, api, call, body.into(), websocket).await;
    };
    let body = match proxy.intake.take(body).await {
        Ok(CallBody::Buffered(body, permits)) => {
            exchange.permits = Some(permits);
            body
        }
        Ok(CallBody::Streamed(body, reason)) => {
            exchange.id = Some(count_unrecorded(&proxy, reason));
            return pass(&proxy, exchange, api, call, body, None).await;
        }
        Err(refusal) => return exchange.refuse(&refusal, api),
    };
    // The recorder reads the reply as it passes.
    (call.headers).insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    let arrival = Arrival::now(&proxy, api, head.headers, &call.destination, body.clone());
    if proxy.active_split.is_none() {
        // Nothing in the body decides where it goes, so it is read while the upstream works.
        let open = || drop(arrival.open_turn(&proxy, &mut exchange));
        return match send_while(&proxy, call, body, open).await {
            Ok(response) => exchange.relay(response),
            Err(refusal) => exchange.refuse(&refusal, api),
        };
    }
    let original = arrival.open_turn(&proxy, &mut exchange);
    let pending_failure = match try_candidate(&proxy, &mut exchange, &call, original).await {
        Attempt::Began(response) => return exchange.relay(*response),
        Attempt::Failed(pending_failure) => Some(pending_failure),
        Attempt::No => None,
    };
    let sent = proxy.upstream.send(call, body.into()).await;
    if pending_failure.is_some_and(|pending| pending.excuse_if_same_as(&sent))
        && let Some(recording) = &mut exchange.recording
    {
        recording.excuse_candidate();
    }
    match sent {
        Ok(response) => exchange.relay(response),
        Err(refusal) => exchange.refuse(&refusal, api),
    }
}

/// Sends a call, and does `work` once the body begins to go out. It is done even if the call fails
/// or the client leaves before then.
async fn send_while(
    proxy: &Proxy,
    call: RequestHead,
    body: Bytes,
    work: impl FnOnce(),
) -> Result<UpstreamReply, Refusal> {
    let (work, mut upload) = (OnDrop(Some(work)), Upload::from(body));
    let started = upload.started();
    let mut sending = pin!(proxy.upstream.send(call, upload));
    tokio::select! {
        biased;
        sent = &mut sending => return sent,
        _ = started => drop(work),
    }
    sending.await
}

struct OnDrop<Work: FnOnce()>(Option<Work>);

impl<Work: FnOnce()> Drop for OnDrop<Work> {
    fn drop(&mut self) {
        if let Some(work) = self.0.take() {
            work();
        }
    }
}

/// Forwards a request that is not recorded. `websocket` is the client's end, if it asks for one.
async fn pass(
    proxy: &Proxy,
    exchange: Exchange,
    api: Api,
    mut call: RequestHead,
    body: Upload,
    websocket: Option<OnUpgrade>,
) -> Reply {
    if websocket.is_some() {
        tunnel::announce(&mut call.headers);
    }
    let mut response = match proxy.upstream.send(call, body).await {
        Ok(response) => response,
        Err(refusal) => return exchange.refuse(&refusal, api),
    };
    let ends = websocket.zip(response.websocket.take());
    let mut reply = exchange.relay(response);
    if let Some((client, upstream)) = ends {
        tunnel::announce(reply.headers_mut());
        reply.extensions_mut().insert(Tunnel {
            client,
            upstream,
            _in_flight: proxy.in_flight.clone(),
        });
    }
    reply
}

/// Counts a model call that goes unrecorded. The application still expects an id, and gets one
/// that is outside any comparison.
fn count_unrecorded(proxy: &Proxy, reason: Dropped) -> EventId {
    proxy.counters.count_drop(reason);
    EventId::new(&proxy.canary.key, Timestamp::now(), None)
}

enum Attempt<'a> {
    No,
    Began(Box<UpstreamReply>),
    Failed(PendingFailure<'a>),
}

/// Tries the candidate, if the turn is in its arm and it has not already failed that turn.
async fn try_candidate<'a>(
    proxy: &'a Proxy,
    exchange: &mut Exchange,
    call: &RequestHead,
    original: Option<IncumbentCall>,
) -> Attempt<'a> {
    let (Some(ActiveSplit { candidate, .. }), Some(recording)) =
        (&proxy.active_split, &mut exchange.recording)
    else {
        return Attempt::No;
    };
    let is_its_turn =
        (recording.id().assignment()).is_some_and(|assignment| assignment.arm == Arm::Candidate);
    if !is_its_turn || recording.was_substituted() {
        return Attempt::No;
    }
    if recording.retry_cause() == Some(RetryCause::Left) {
        let message = "had not answered when the client left and tried again (keep `first_byte_s` \
                     in [split] under the application's timeout)";
        candidate
            .health
            .count_visible_failure(CandidateFailure::Silent, message);
    }
    let Some(original) = original.filter(|_| recording.retry_cause().is_none()) else {
        recording.substitute(None);
        return Attempt::No;
    };
    exchange.candidate_active_at = Some(Instant::now());
    match candidate
        .send(&proxy.upstream, call, &original, recording)
        .await
    {
        Ok(response) => Attempt::Began(Box::new(response)),
        Err(failure) => {
            exchange.candidate_active_at = None;
            let pending_failure = candidate.health.pending_failure(failure);
            recording.substitute(pending_failure.status());
            Attempt::Failed(pending_failure)
        }
    }
}

/// A request that is refused here is not a turn, and nothing of it is written.
fn admit(proxy: &Proxy, head: &mut Parts) -> Result<(), Refusal> {
    if proxy.via.is_in(&head.headers) {
        return Err(Refusal::Loop);
    }
    proxy.access.admit_forwarded(&mut head.headers)?;
    if !route::stays_below(&head.method, &head.uri) {
        return Err(Refusal::Target);
    }
    Ok(())
}
