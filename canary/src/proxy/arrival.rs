//! Reads a model call that has arrived, and begins or continues its turn.

use std::time::Instant;

use bytes::Bytes;
use hyper::HeaderMap;
use jiff::Timestamp;
use reenact_wire::Api;

use super::candidate::IncumbentCall;
use super::intake::work_on;
use super::relay::Exchange;
use super::route::Destination;
use super::state::Proxy;
use crate::id::{Assignment, EventId, assign};
use crate::record::incoming::IncomingCall;
use crate::settings::Split;
use crate::settings::written::By;

/// A model call as the client sent it. It keeps its own time, since it may be read later.
pub struct Arrival {
    api: Api,
    headers: HeaderMap,
    deployment: Option<String>,
    body: Bytes,
    instant: Instant,
    time: Timestamp,
}

impl Arrival {
    pub fn now(
        proxy: &Proxy,
        api: Api,
        headers: HeaderMap,
        destination: &Destination,
        body: Bytes,
    ) -> Self {
        Self {
            api,
            headers,
            deployment: match proxy.upstream.root.is_a_deployment() {
                true => Some(proxy.canary.incumbent.id().into()),
                false => destination.deployment(),
            },
            body,
            instant: Instant::now(),
            time: Timestamp::now(),
        }
    }

    /// Gives `exchange` its recording and id. Returns the call itself, if it is for the incumbent.
    pub fn open_turn(self, proxy: &Proxy, exchange: &mut Exchange) -> Option<IncumbentCall> {
        let (api, deployment) = (self.api, self.deployment.as_deref());
        let mut incoming = work_on(&self.body, || {
            (proxy.recorder).inspect(api, &self.headers, deployment, &self.body)
        });
        incoming.call.arrived = self.instant;
        let outline = &incoming.outline;
        let is_incumbents = outline.model.as_deref() == Some(proxy.canary.incumbent.id());
        let original = is_incumbents.then(|| IncumbentCall {
            api,
            body: self.body,
            model_at: outline.model_at.clone(),
            stream: outline.stream,
        });
        let recording = proxy.recorder.begin(incoming, |incoming| {
            EventId::new(
                &proxy.canary.key,
                self.time,
                assignment_for(proxy, incoming),
            )
        });
        (exchange.id, exchange.recording) = (Some(recording.id()), Some(recording));
        original
    }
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
