//! The proxy's own routes.

use hyper::Method;
use hyper::http::request::Parts;
use jiff::Timestamp;
use serde_json::json;

use super::Proxy;
use super::intake::Unread;
use super::refusal::{JSON, Refusal, Reply, own_reply};
use crate::counters::{Dropped, Gauges};

const MAX_FEEDBACK_BYTES: usize = 64 << 10;
const PROMETHEUS: &str = "text/plain; version=0.0.4; charset=utf-8";

#[derive(Clone, Copy)]
pub(super) enum Own {
    Feedback,
    Health,
    Metrics,
}

impl Own {
    /// Feedback is also taken below the base URL, which is where an SDK's client posts.
    pub(super) fn at(proxy: &Proxy, head: &Parts) -> Option<Self> {
        let path = head.uri.path().trim_end_matches('/');
        match path {
            "/healthz" => Some(Self::Health),
            "/metrics" => Some(Self::Metrics),
            _ => (proxy.upstream.root.below(path) == "/feedback").then_some(Self::Feedback),
        }
    }

    pub(super) async fn answer(
        self,
        proxy: &Proxy,
        head: &Parts,
        body: Unread,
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
                let fell_back = proxy.watch.has_fallen_back();
                let splitting = proxy.splitting.as_ref().filter(|_| !fell_back);
                let page = proxy.counters.exposition(&Gauges {
                    in_flight: proxy.intake.in_flight(),
                    waiting_turns: proxy.recorder.waiting_turns(),
                    share: splitting.map_or(0.0, |it| it.split.lock().share),
                    fell_back,
                });
                Ok(own_reply(PROMETHEUS, page))
            }
        }
    }
}

async fn take_feedback(proxy: &Proxy, mut body: Unread) -> Result<Reply, Refusal> {
    let body = proxy.intake.read(&mut body, MAX_FEEDBACK_BYTES).await;
    let body = body.map_err(|refusal| match refusal {
        Refusal::TooLarge(limit) => Refusal::LongFeedback(limit),
        other => other,
    })?;
    let flag = proxy.folder.read_feedback(&body, Timestamp::now());
    let flag = flag.map_err(Refusal::Feedback)?;
    let kept = proxy.flags.write(flag).await;
    if let Err(cause) = kept {
        proxy.counters.count_drop(Dropped::FlagWrite);
        proxy.told_of_lost_flag.call_once(|| {
            (proxy.notice)(format!(
                "warning: cannot keep a flag in {}: {cause}; senders get 503 until that is mended, \
                 and no decision counts their flags.",
                proxy.folder.path().display()
            ));
        });
        return Err(Refusal::Unkept(cause.to_string()));
    }
    let receipt = json!({"id": flag.id, "corrected": flag.corrected});
    Ok(own_reply(JSON, receipt.to_string()))
}
