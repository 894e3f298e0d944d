//! Takes a request to the upstream, or to the arm that its turn belongs to.

use std::sync::{Arc, Once};
use std::time::Instant;

use bytes::Bytes;
use hyper::header::{ACCEPT_ENCODING, HeaderValue};
use hyper::http::request::Parts;
use jiff::Timestamp;
use parking_lot::Mutex;
use reenact_wire::Api;

use super::candidate::{Candidate, Shape};
use super::health::Charge;
use super::intake::{Ticket, Unread};
use super::refusal::{Refusal, Reply};
use super::relay::Exchange;
use super::upstream::{Arrival, Outbound};
use super::{Proxy, headers, route};
use crate::counters::{CandidateFailure, Ending};
use crate::id::{Arm, Assignment, EventId, assign};
use crate::record::{Seen, Setback, Tap};
use crate::settings::{By, Split};

/// A split, and what it has told the operator.
pub(super) struct Splitting {
    /// Its share may change while it serves.
    pub(super) split: Mutex<Split>,
    pub(super) candidate: Candidate,
    pub(super) told_of_other_model: Once,
    pub(super) told_of_no_unit: Once,
}

pub(super) async fn forward(proxy: Arc<Proxy>, mut head: Parts, mut body: Unread) -> Reply {
    let rest = proxy.upstream.root.below(head.uri.path()).to_owned();
    let called = route::model_api(&head.method, &rest);
    let api = called.unwrap_or(proxy.canary.incumbent.api());
    let (body, ticket) = match admit(&proxy, &mut head, &mut body).await {
        Ok(admitted) => admitted,
        Err(refusal) => {
            proxy.counters.count_request(Ending::Refused);
            return refusal.reply(api);
        }
    };
    let (tap, shape) = called
        .map(|api| open_turn(&proxy, api, &head, &body))
        .unzip();
    let mut exchange = Exchange::new(proxy.clone(), tap, ticket);

    let mut call = Outbound {
        query: head.uri.query().map(Into::into),
        headers: headers::for_upstream(head.headers, &proxy.via),
        method: head.method,
        rest,
        body,
    };
    if exchange.tap.is_some() {
        // The recorder reads the reply as it passes.
        let identity = HeaderValue::from_static("identity");
        call.headers.insert(ACCEPT_ENCODING, identity);
    }
    let charge = match try_candidate(&proxy, &mut exchange, &call, shape.flatten()).await {
        Tried::Began(arrival) => return exchange.relay(*arrival),
        Tried::Failed(charge) => Some(charge),
        Tried::No => None,
    };
    let sent = proxy.upstream.send(call).await;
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
async fn admit(
    proxy: &Proxy,
    head: &mut Parts,
    body: &mut Unread,
) -> Result<(Bytes, Ticket), Refusal> {
    if proxy.via.is_in(&head.headers) {
        return Err(Refusal::Loop);
    }
    proxy.access.admit_forwarded(&mut head.headers)?;
    if !route::stays_below(&head.method, &head.uri) {
        return Err(Refusal::Target);
    }
    proxy.intake.admit(body).await
}

/// Begins or goes on with the call's turn. Only a call for the incumbent has a shape.
fn open_turn(proxy: &Proxy, api: Api, head: &Parts, body: &Bytes) -> (Tap, Option<Shape>) {
    let seen = proxy.recorder.look(api, &head.headers, body);
    let is_incumbent = seen.model.as_deref() == Some(proxy.canary.incumbent.id());
    let shape = (seen.model_at.clone().filter(|_| is_incumbent)).map(|model_at| Shape {
        api,
        model_at,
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
