//! Sends a request to the upstream, or to the candidate if its turn is in that arm.

use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use hyper::HeaderMap;
use hyper::header::{ACCEPT_ENCODING, HeaderValue};
use hyper::http::request::Parts;
use hyper::upgrade::OnUpgrade;
use jiff::Timestamp;
use reenact_wire::Api;

use super::candidate::IncumbentCall;
use super::headers;
use super::health::PendingFailure;
use super::intake::CallBody;
use super::refusal::Refusal;
use super::relay::{Exchange, Reply};
use super::route::{self, Destination};
use super::state::{ActiveSplit, Proxy};
use super::tunnel::{self, Tunnel};
use super::upload::{ClientBody, Upload};
use super::upstream::{RequestHead, UpstreamReply};
use crate::counters::{CandidateFailure, Dropped, Ending};
use crate::id::{Arm, Assignment, EventId, assign};
use crate::record::incoming::IncomingCall;
use crate::record::recording::CallRecording;
use crate::record::turn::RetryCause;
use crate::settings::Split;
use crate::settings::written::By;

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
    let (recording, original) = open_turn(&proxy, api, &head.headers, &call.destination, &body);
    (exchange.id, exchange.recording) = (Some(recording.id()), Some(recording));
    // The recorder reads the reply as it passes.
    (call.headers).insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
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

/// Starts recording the call. Also gives the call itself, if it is for the incumbent.
fn open_turn(
    proxy: &Proxy,
    api: Api,
    headers: &HeaderMap,
    destination: &Destination,
    body: &Bytes,
) -> (CallRecording, Option<IncumbentCall>) {
    let incumbent = proxy.canary.incumbent.id();
    let deployment = match proxy.upstream.root.is_a_deployment() {
        true => Some(incumbent.into()),
        false => destination.deployment(),
    };
    let incoming = (proxy.recorder).inspect(api, headers, deployment.as_deref(), body);
    let original = (incoming.outline.model.as_deref() == Some(incumbent)).then(|| IncumbentCall {
        api,
        body: body.clone(),
        model_at: incoming.outline.model_at.clone(),
        stream: incoming.outline.stream,
    });
    let new_id = |incoming: &IncomingCall| {
        let assignment = assignment_for(proxy, incoming);
        EventId::new(&proxy.canary.key, Timestamp::now(), assignment)
    };
    (proxy.recorder.begin(incoming, new_id), original)
}

/// A new turn's arm, if it takes part in the split.
fn assignment_for(proxy: &Proxy, incoming: &IncomingCall) -> Option<Assignment> {
    let active_split =
        (proxy.active_split.as_ref()).filter(|_| !proxy.monitor.has_fallen_back())?;
    let (model, incumbent) = (
        incoming.outline.model.as_deref()?,
        proxy.canary.incumbent.id(),
    );
    if model != incumbent {
        active_split.told_of_other_model.call_once(|| {
            (proxy.notice)(format!(
                "note: a call asked for `{model:.80}`. Only calls for `{incumbent}` are split."
            ));
        });
        return None;
    }
    let Split { by, share, .. } = *active_split.split.lock();
    let unit = match by {
        By::Conversation => incoming.call.identity.conversation,
        By::User => incoming.call.identity.user,
    };
    if unit.is_none() {
        active_split.told_of_no_unit.call_once(|| {
            (proxy.notice)(format!(
                "warning: a call named no {0}, so it is outside the split; send one in the \
                 header x-reenact-{0}.",
                by.as_str()
            ));
        });
    }
    Some(assign(&proxy.canary.key, &unit?.to_string(), share))
}
