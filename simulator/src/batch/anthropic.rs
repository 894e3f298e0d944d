//! Anthropic's Message Batches.

use std::sync::Arc;

use axum::{
    Router,
    body::Bytes,
    extract::{DefaultBodyLimit, Path, Query, State, rejection::BytesRejection},
    http::{HeaderMap, header::HOST},
    routing::{get, post},
};
use reenact_wire::Api;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::{Entry, Fate, Job, Paging, Served, Shared, WINDOW_S, first_doubled, jsonl, ok, parsed};
use crate::{failure, server::Deployment};

const API: Api = Api::Anthropic;
const MAX_REQUESTS: usize = 100_000;
const MAX_BYTES: usize = 256_000_000;

pub(super) fn routes() -> Router<Arc<Deployment>> {
    Router::new()
        .route("/v1/messages/batches", post(create).get(list))
        .route("/v1/messages/batches/{id}", get(retrieve))
        .route("/v1/messages/batches/{id}/cancel", post(cancel))
        .route("/v1/messages/batches/{id}/results", get(results))
        .layer(DefaultBodyLimit::max(MAX_BYTES))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Order<'a> {
    #[serde(borrow)]
    requests: Vec<Request<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request<'a> {
    custom_id: String,
    #[serde(borrow)]
    params: &'a RawValue,
}

async fn create(
    State(deployment): Shared,
    headers: HeaderMap,
    body: Result<Bytes, BytesRejection>,
) -> Served {
    let body =
        body.map_err(|error| failure::unread(API, error.status(), &error.body_text(), MAX_BYTES))?;
    let order: Order = serde_json::from_slice(&body)
        .map_err(|error| failure::malformed(API, &error.to_string()))?;
    let entries: Vec<Entry> = order
        .requests
        .into_iter()
        .map(|request| (request.custom_id, request.params))
        .collect();
    let settings = &deployment.settings;
    validate(
        &entries,
        settings.batch.max_requests.unwrap_or(MAX_REQUESTS),
    )
    .map_err(|why| failure::malformed(API, &why))?;
    Ok(deployment
        .ledger()
        .open(settings, API, entries, None, |job| show(job, &headers)))
}

fn validate(entries: &[Entry], most: usize) -> Result<(), String> {
    if !(1..=most).contains(&entries.len()) {
        return Err(format!("requests: a batch holds from 1 to {most} requests"));
    }
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    let unfit = |(id, _): &Entry| !(1..=64).contains(&id.len()) || !id.bytes().all(allowed);
    if let Some(at) = entries.iter().position(unfit) {
        return Err(format!(
            "requests.{at}.custom_id: String should match pattern '^[a-zA-Z0-9_-]{{1,64}}$'"
        ));
    }
    match first_doubled(entries) {
        Some(at) => Err(format!(
            "requests.{at}.custom_id: must be unique within a batch"
        )),
        None => Ok(()),
    }
}

async fn list(
    State(deployment): Shared,
    headers: HeaderMap,
    Query(paging): Query<Paging>,
) -> Served {
    Ok(ok(&deployment
        .ledger()
        .page(API, &paging, |job| show(job, &headers))?))
}

async fn retrieve(State(deployment): Shared, headers: HeaderMap, Path(id): Path<String>) -> Served {
    Ok(ok(&show(deployment.ledger().poll(API, &id)?, &headers)))
}

async fn cancel(State(deployment): Shared, headers: HeaderMap, Path(id): Path<String>) -> Served {
    Ok(ok(&show(deployment.ledger().cancel(API, &id)?, &headers)))
}

async fn results(State(deployment): Shared, Path(id): Path<String>) -> Served {
    let mut ledger = deployment.ledger();
    let job = ledger.job(API, &id)?;
    if job.ended.is_none() {
        return Err(failure::missing(
            API,
            "The batch has no results until it ends.",
        ));
    }
    Ok(jsonl(job.fates.iter().map(|(id, fate)| {
        let result = match fate {
            Fate::Answered(body) => json!({"type": "succeeded", "message": parsed(body)}),
            Fate::Refused(refusal) => json!({"type": "errored", "error": parsed(&refusal.body)}),
            Fate::Expired => json!({"type": "expired"}),
            Fate::Cancelled => json!({"type": "canceled"}),
        };
        json!({"custom_id": id, "result": result})
    })))
}

fn show(job: &Job, headers: &HeaderMap) -> Value {
    let time = |seconds: u64| {
        Some(
            jiff::Timestamp::from_second(seconds.try_into().ok()?)
                .ok()?
                .to_string(),
        )
    };
    // Every request counts as processing until the whole batch has ended.
    let ended = job.ended.is_some();
    let count = |wanted: fn(&Fate) -> bool| if ended { job.count(wanted) } else { 0 };
    let host = headers
        .get(HOST)
        .and_then(|host| host.to_str().ok())
        .unwrap_or("localhost");
    json!({
        "id": job.id,
        "type": "message_batch",
        "processing_status": match (job.ended, job.cancelled) {
            (Some(_), _) => "ended",
            (None, Some(_)) => "canceling",
            (None, None) => "in_progress",
        },
        "request_counts": {
            "processing": if ended { 0 } else { job.fates.len() },
            "succeeded": count(|fate| matches!(fate, Fate::Answered(_))),
            "errored": count(|fate| matches!(fate, Fate::Refused(_))),
            "canceled": count(|fate| matches!(fate, Fate::Cancelled)),
            "expired": count(|fate| matches!(fate, Fate::Expired)),
        },
        "created_at": time(job.created),
        "expires_at": time(job.created + WINDOW_S),
        "ended_at": job.ended.and_then(time),
        "cancel_initiated_at": job.cancelled.and_then(time),
        "archived_at": null,
        "results_url": ended.then(|| format!("http://{host}/v1/messages/batches/{}/results", job.id)),
    })
}
