//! Anthropic's errors and Message Batches.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::HeaderMap;
use axum::http::header::HOST;
use axum::routing::{get, post};
use reenact_wire::Api;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::batch::{
    Entry, Handled, Job, Outcome, Service, WINDOW_S, first_duplicate, jsonl, ok, parsed,
};
use crate::deployment::{Deployment, Shared};
use crate::failure;
use crate::imitation::{ErrorKind, Imitation};

pub(super) const API: &Imitation = &Imitation {
    api: Api::Anthropic,
    error_labels: |kind| {
        let name = match kind {
            ErrorKind::Invalid | ErrorKind::TooLong => "invalid_request_error",
            ErrorKind::NotFound | ErrorKind::UnknownModel => "not_found_error",
            ErrorKind::TooLarge => "request_too_large",
            ErrorKind::RateLimit => "rate_limit_error",
            ErrorKind::Server => "api_error",
            ErrorKind::Overloaded => "overloaded_error",
        };
        (name, None)
    },
    too_long: |tokens, window| format!("prompt is too long: {tokens} tokens > {window} maximum"),
    overloaded_status: 529,
    error_event: "event: error\ndata: ",
};
const BATCHES: Service = Service {
    api: API,
    prefix: "msgbatch_",
    max_page: 1000,
};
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
struct Submission<'a> {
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
) -> Handled {
    let body =
        body.map_err(|error| failure::unread(API, error.status(), &error.body_text(), MAX_BYTES))?;
    let submission: Submission = serde_json::from_slice(&body)
        .map_err(|error| failure::malformed(API, &error.to_string()))?;
    let entries: Vec<Entry> = submission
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
        .batch_store()
        .open(settings, &BATCHES, API, entries, Value::Null, &|job| {
            show(job, &headers)
        }))
}

fn validate(entries: &[Entry], most: usize) -> Result<(), String> {
    if !(1..=most).contains(&entries.len()) {
        return Err(format!("requests: a batch holds from 1 to {most} requests"));
    }
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    let is_invalid = |(id, _): &Entry| !(1..=64).contains(&id.len()) || !id.bytes().all(allowed);
    if let Some(at) = entries.iter().position(is_invalid) {
        return Err(format!(
            "requests.{at}.custom_id: String should match pattern '^[a-zA-Z0-9_-]{{1,64}}$'"
        ));
    }
    match first_duplicate(entries) {
        Some(at) => Err(format!(
            "requests.{at}.custom_id: must be unique within a batch"
        )),
        None => Ok(()),
    }
}

#[derive(Deserialize)]
struct Paging {
    limit: Option<usize>,
    after_id: Option<String>,
    before_id: Option<String>,
}

async fn list(
    State(deployment): Shared,
    headers: HeaderMap,
    Query(paging): Query<Paging>,
) -> Handled {
    let (after, before) = (paging.after_id, paging.before_id);
    let show = |job: &Job| show(job, &headers);
    let page = deployment
        .batch_store()
        .page(&BATCHES, paging.limit, after, before, &show)?;
    Ok(ok(&page))
}

async fn retrieve(
    State(deployment): Shared,
    headers: HeaderMap,
    Path(id): Path<String>,
) -> Handled {
    Ok(ok(&show(
        deployment.batch_store().poll(&BATCHES, &id)?,
        &headers,
    )))
}

async fn cancel(State(deployment): Shared, headers: HeaderMap, Path(id): Path<String>) -> Handled {
    Ok(ok(&show(
        deployment.batch_store().cancel(&BATCHES, &id)?,
        &headers,
    )))
}

async fn results(State(deployment): Shared, Path(id): Path<String>) -> Handled {
    let mut batch_store = deployment.batch_store();
    let job = batch_store.job(&BATCHES, &id)?;
    if job.ended.is_none() {
        return Err(failure::missing(
            API,
            "The batch has no results until it ends.",
        ));
    }
    Ok(jsonl(job.outcomes.iter().map(|(id, outcome)| {
        let result = match outcome {
            Outcome::Answered(body) => json!({"type": "succeeded", "message": parsed(body)}),
            Outcome::Refused(refusal) => json!({"type": "errored", "error": parsed(&refusal.body)}),
            Outcome::Expired => json!({"type": "expired"}),
            Outcome::Cancelled => json!({"type": "canceled"}),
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
    let count = |wanted: fn(&Outcome) -> bool| if ended { job.count(wanted) } else { 0 };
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
            "processing": if ended { 0 } else { job.outcomes.len() },
            "succeeded": count(|outcome| matches!(outcome, Outcome::Answered(_))),
            "errored": count(|outcome| matches!(outcome, Outcome::Refused(_))),
            "canceled": count(|outcome| matches!(outcome, Outcome::Cancelled)),
            "expired": count(|outcome| matches!(outcome, Outcome::Expired)),
        },
        "created_at": time(job.created),
        "expires_at": time(job.created + WINDOW_S),
        "ended_at": job.ended.and_then(time),
        "cancel_initiated_at": job.cancelled.and_then(time),
        "archived_at": null,
        "results_url": ended.then(|| format!("http://{host}/v1/messages/batches/{}/results", job.id)),
    })
}
