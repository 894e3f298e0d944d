//! Takes a request to the upstream, or to the arm that its turn belongs to.

use std::sync::{Arc, Once};

use bytes::Bytes;
use hyper::header::{ACCEPT_ENCODING, HeaderValue};
use hyper::http::request::Parts;
use jiff::Timestamp;
use reenact_wire::Api;

use super::candidate::{Candidate, Shape};
use super::intake::Unread;
use super::refusal::{Refusal, Reply};
use super::relay::Exchange;
use super::upstream::Outbound;
use super::{Proxy, headers, route};
use crate::counters::Ending;
use crate::id::{Arm, Assignment, EventId, assign};
use crate::record::{Seen, Tap};
use crate::settings::{By, Split};

/// A split, and what it has told the operator.
pub(super) struct Splitting {
    pub(super) split: Split,
    pub(super) candidate: Candidate,
    pub(super) told_of_other_model: Once,
    pub(super) told_of_no_unit: Once,
}

pub(super) async fn forward(proxy: Arc<Proxy>, mut head: Parts, mut body: Unread) -> Reply {
    let rest = proxy.upstream.root.below(head.uri.path()).to_owned();
    let called = route::model_api(&head.method, &rest);
    let api = called.unwrap_or(proxy.canary.incumbent.api());
    if let Err(refusal) = screen(&proxy, &mut head) {
        proxy.counters.count_request(Ending::Refused);
        return refusal.reply(api);
    }

    let admitted = proxy.intake.admit(&mut body).await;
    let body = admitted
        .as_ref()
        .map_or(Bytes::new(), |(body, _)| body.clone());
    let (tap, shape) = called
        .map(|api| open_turn(&proxy, api, &head, &body))
        .unzip();
    let mut exchange = match admitted {
        Ok((_, ticket)) => Exchange::new(proxy.clone(), tap, Some(ticket)),
        Err(refusal) => return Exchange::new(proxy, tap, None).refuse(&refusal, api),
    };

    let mut call = Outbound {
        query: head.uri.query().map(Into::into),
        headers: headers::for_upstream(head.headers, &proxy.via),
        method: head.method,
        rest,
        body,
    };
    if let Some(tap) = &mut exchange.tap {
        // The recorder reads the reply as it passes.
        let identity = HeaderValue::from_static("identity");
        call.headers.insert(ACCEPT_ENCODING, identity);
        if (tap.id().assignment()).is_some_and(|it| it.arm == Arm::Candidate) {
            if let Some(Splitting { candidate, .. }) = &proxy.splitting
                && let Some(shape) = shape.flatten().filter(|_| !tap.was_substituted())
                && let Some(arrival) = candidate.ask(&proxy.upstream, &call, shape, tap).await
            {
                exchange.is_from_candidate = true;
                return exchange.relay(arrival);
            }
            tap.substitute();
        }
    }
    match proxy.upstream.send(call).await {
        Ok(arrival) => exchange.relay(arrival),
        Err(refusal) => exchange.refuse(&refusal, api),
    }
}

/// What fails here is nobody's turn, and leaves nothing on disk.
fn screen(proxy: &Proxy, head: &mut Parts) -> Result<(), Refusal> {
    if proxy.via.is_in(&head.headers) {
        return Err(Refusal::Loop);
    }
    proxy.access.admit_forwarded(&mut head.headers)?;
    (route::stays_below(&head.method, &head.uri).then_some(())).ok_or(Refusal::Target)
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
    let Split { by, share, .. } = splitting.split;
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
