//! Takes a request to the upstream, or to the arm that its turn belongs to.

use std::sync::{Arc, Once};
use std::time::Instant;

use bytes::Bytes;
use hyper::HeaderMap;
use hyper::header::{ACCEPT_ENCODING, HeaderValue};
use hyper::http::request::Parts;
use hyper::upgrade::OnUpgrade;
use jiff::Timestamp;
use parking_lot::Mutex;
use reenact_wire::Api;

use super::candidate::{Candidate, Shape};
use super::health::Charge;
use super::intake::Taken;
use super::refusal::{Refusal, Reply};
use super::relay::Exchange;
use super::route::{self, Destination};
use super::tunnel::{self, Tunnel};
use super::upload::{Unread, Upload};
use super::upstream::{Arrival, Outbound};
use super::{Proxy, headers};
use crate::counters::{CandidateFailure, Dropped, Ending};
use crate::file::written::By;
use crate::id::{Arm, Assignment, EventId, assign};
use crate::record::open::Setback;
use crate::record::seen::Seen;
use crate::record::tap::Tap;
use crate::settings::Split;

/// A split, and what it has told the operator.
pub(super) struct Splitting {
    /// Its share may change while it serves.
    pub(super) split: Mutex<Split>,
    pub(super) candidate: Candidate,
    pub(super) told_of_other_model: Once,
    pub(super) told_of_no_unit: Once,
}

pub(super) async fn forward(proxy: Arc<Proxy>, mut head: Parts, body: Unread) -> Reply {
    let destination = proxy.upstream.root.find(head.uri.path());
    let called = destination.model_api(&head.method);
    if let Err(refusal) = admit(&proxy, &mut head) {
        proxy.counters.count_request(Ending::Refused);
        return refusal.reply(called.unwrap_or(proxy.canary.incumbent.api()));
    }
    let mut exchange = Exchange::new(proxy.clone());
    let websocket = tunnel::asked_for(&mut head);
    let mut call = Outbound {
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
        Ok(Taken::Whole(body, ticket)) => {
            exchange.ticket = Some(ticket);
            body
        }
        Ok(Taken::Passing(body, reason)) => {
            exchange.id = Some(lose_turn(&proxy, reason));
            return pass(&proxy, exchange, api, call, body, None).await;
        }
        Err(refusal) => return exchange.refuse(&refusal, api),
    };
    let (tap, shape) = open_turn(&proxy, api, &head.headers, &call.destination, &body);
    (exchange.id, exchange.tap) = (Some(tap.id()), Some(tap));
    // The recorder reads the reply as it passes.
    (call.headers).insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    let charge = match try_candidate(&proxy, &mut exchange, &call, shape).await {
        Tried::Began(arrival) => return exchange.relay(*arrival),
        Tried::Failed(charge) => Some(charge),
        Tried::No => None,
    };
    let sent = proxy.upstream.send(call, body.into()).await;
    if charge.is_some_and(|it| it.settle_by(&sent))
        && let Some(tap) = &mut exchange.tap
    {
        tap.excuse_candidate();
    }
    match sent {
        Ok(arrival) => exchange.relay(arrival),
        Err(refusal) => exchange.refuse(&refusal, api),
    }
}

/// Forwards a request that is not recorded. `websocket` is the client's end, if it asks for one.
async fn pass(
    proxy: &Proxy,
    exchange: Exchange,
    api: Api,
    mut call: Outbound,
    body: Upload,
    websocket: Option<OnUpgrade>,
) -> Reply {
    if websocket.is_some() {
        tunnel::announce(&mut call.headers);
    }
    let mut arrival = match proxy.upstream.send(call, body).await {
        Ok(arrival) => arrival,
        Err(refusal) => return exchange.refuse(&refusal, api),
    };
    let ends = websocket.zip(arrival.websocket.take());
    let mut reply = exchange.relay(arrival);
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
fn lose_turn(proxy: &Proxy, reason: Dropped) -> EventId {
    proxy.counters.count_drop(reason);
    EventId::new(&proxy.canary.key, Timestamp::now(), None)
}

enum Tried<'a> {
    No,
    Began(Box<Arrival>),
    Failed(Charge<'a>),
}

/// Asks the candidate, if the turn is its own and it has not failed that turn already.
async fn try_candidate<'a>(
    proxy: &'a Proxy,
    exchange: &mut Exchange,
    call: &Outbound,
    shape: Option<Shape>,
) -> Tried<'a> {
    let (Some(Splitting { candidate, .. }), Some(tap)) = (&proxy.splitting, &mut exchange.tap)
    else {
        return Tried::No;
    };
    let is_its_turn = (tap.id().assignment()).is_some_and(|it| it.arm == Arm::Candidate);
    if !is_its_turn || tap.was_substituted() {
        return Tried::No;
    }
    if tap.setback() == Some(Setback::Left) {
        let words = "had not answered when the client left and tried again (keep `first_byte_s` \
                     in [split] under the application's timeout)";
        candidate.health.let_down(CandidateFailure::Silent, words);
    }
    let Some(shape) = shape.filter(|_| tap.setback().is_none()) else {
        tap.substitute(None);
        return Tried::No;
    };
    exchange.candidate_heard = Some(Instant::now());
    match candidate.ask(&proxy.upstream, call, &shape, tap).await {
        Ok(arrival) => Tried::Began(Box::new(arrival)),
        Err(failure) => {
            exchange.candidate_heard = None;
            let charge = candidate.health.charge(failure);
            tap.substitute(charge.status());
            Tried::Failed(charge)
        }
    }
}

/// What fails here is nobody's turn, and leaves nothing on disk.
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

/// Begins or goes on with the call's turn. Only a call for the incumbent has a shape.
fn open_turn(
    proxy: &Proxy,
    api: Api,
    headers: &HeaderMap,
    destination: &Destination,
    body: &Bytes,
) -> (Tap, Option<Shape>) {
    let incumbent = proxy.canary.incumbent.id();
    let deployment = match proxy.upstream.root.is_a_deployment() {
        true => Some(incumbent.into()),
        false => destination.deployment(),
    };
    let seen = (proxy.recorder).look(api, headers, deployment.as_deref(), body);
    let shape = (seen.model.as_deref() == Some(incumbent)).then(|| Shape {
        api,
        body: body.clone(),
        model_at: seen.model_at.clone(),
        stream: seen.stream,
    });
    let new_id =
        |seen: &Seen| EventId::new(&proxy.canary.key, Timestamp::now(), place(proxy, seen));
    (proxy.recorder.begin(seen, new_id), shape)
}

/// A new turn's place in the comparison, if it has one.
fn place(proxy: &Proxy, seen: &Seen) -> Option<Assignment> {
    let splitting = (proxy.splitting.as_ref()).filter(|_| !proxy.watch.has_fallen_back())?;
    let (model, incumbent) = (seen.model.as_deref()?, proxy.canary.incumbent.id());
    if model != incumbent {
        splitting.told_of_other_model.call_once(|| {
            (proxy.notice)(format!(
                "note: a call asked for `{model:.80}`. Only calls for `{incumbent}` are split."
            ));
        });
        return None;
    }
    let Split { by, share, .. } = *splitting.split.lock();
    let unit = match by {
        By::Conversation => seen.conversation(),
        By::User => seen.user(),
    };
    if unit.is_none() {
        splitting.told_of_no_unit.call_once(|| {
            (proxy.notice)(format!(
                "warning: a call named no {0}, so it is outside the split; send one in the \
                 header x-reenact-{0}.",
                by.as_str()
            ));
        });
    }
    Some(assign(&proxy.canary.key, unit?, share))
}
