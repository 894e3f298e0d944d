//! The proxy's own routes.

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::Method;
use hyper::http::request::Parts;
use jiff::Timestamp;
use serde_json::json;
use tokio::time::timeout;

use super::refusal::{JSON, Refusal, own_reply};
use super::relay::Reply;
use super::state::Proxy;
use super::upload::ClientBody;
use crate::counters::{Dropped, Gauges};

const MAX_FEEDBACK_BYTES: usize = 64 << 10;
const PROMETHEUS: &str = "text/plain; version=0.0.4; charset=utf-8";

#[derive(Clone, Copy)]
pub enum OwnRoute {
    Feedback,
    Health,
    Metrics,
}

impl OwnRoute {
    /// Feedback is also taken below the base URL, which is where an SDK's client posts.
    pub fn at(proxy: &Proxy, head: &Parts) -> Option<Self> {
        let path = head.uri.path().trim_end_matches('/');
        match path {
            "/healthz" => Some(Self::Health),
            "/metrics" => Some(Self::Metrics),
            _ => (proxy.upstream.root.below(path) == "/feedback").then_some(Self::Feedback),
        }
    }

    pub async fn answer(
        self,
        proxy: &Proxy,
        head: &Parts,
        body: ClientBody,
    ) -> Result<Reply, Refusal> {
        if !matches!(self, Self::Health) {
            proxy.access.admit_own(&head.headers)?;
        }
        let reads = head.method == Method::GET || head.method == Method::HEAD;
        match self {
            Self::Feedback if head.method == Method::POST => take_feedback(proxy, body).await,
            Self::Feedback => Err(Refusal::Method("POST")),
            _ if !reads => Err(Refusal::Method("GET")),
            Self::Health => Ok(own_reply("text/plain", "ok\n")),
            Self::Metrics => {
                let fell_back = proxy.monitor.has_fallen_back();
                let active_split = proxy.active_split.as_ref().filter(|_| !fell_back);
                let page = proxy.counters.exposition(&Gauges {
                    in_flight: proxy.in_flight.count(),
                    waiting_turns: proxy.recorder.waiting_turns(),
                    share: active_split.map_or(0.0, |active| active.split.lock().share),
                    fell_back,
                });
                Ok(own_reply(PROMETHEUS, page))
            }
        }
    }
}

async fn take_feedback(proxy: &Proxy, body: ClientBody) -> Result<Reply, Refusal> {
    let body = Limited::new(body, MAX_FEEDBACK_BYTES).collect();
    let body = match timeout(proxy.client_timeout, body).await {
        Ok(Ok(body)) => body.to_bytes(),
        Ok(Err(cause)) if cause.is::<LengthLimitError>() => {
            return Err(Refusal::LongFeedback(MAX_FEEDBACK_BYTES));
        }
        Ok(Err(_)) => return Err(Refusal::BrokenBody),
        Err(_) => return Err(Refusal::SlowBody),
    };
    let flag = proxy.folder.read_feedback(&body, Timestamp::now());
    let flag = flag.map_err(Refusal::Feedback)?;
    let kept = proxy.flags.write(flag).await;
    if let Err(cause) = kept {
        proxy.counters.count_drop(Dropped::FlagWrite);
        proxy.told_of_lost_flag.call_once(|| {
            (proxy.notice)(format!(
                "warning: cannot keep a flag in {}: {cause}; senders get 503 until that is fixed, \
                 and no decision counts their flags.",
                proxy.folder.path().display()
            ));
        });
        return Err(Refusal::FlagNotSaved(cause.to_string()));
    }
    let receipt = json!({"id": flag.id, "corrected": flag.corrected});
    Ok(own_reply(JSON, receipt.to_string()))
}
