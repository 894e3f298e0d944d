//! OpenAI's Files and Batch API.

use std::{collections::BTreeMap, sync::Arc};

use axum::{
    Router,
    body::Bytes,
    extract::{DefaultBodyLimit, Multipart, Path, Query, State, multipart::MultipartError},
    response::IntoResponse,
    routing::{delete, get, post},
};
use reenact_wire::Api;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};

use super::{
    Entry, Fate, Job, Paging, Served, Shared, WINDOW_S, first_doubled, jsonl, now, ok, parsed,
};
use crate::{
    MODELS,
    failure::{self, Refusal},
    server::Deployment,
};

/// Both of OpenAI's APIs share their batches, files and errors.
const API: Api = Api::OpenAiChat;
const MAX_REQUESTS: usize = 50_000;
const MAX_BYTES: usize = 200_000_000;
const FORM_BYTES: usize = 4096;

pub(super) fn routes() -> Router<Arc<Deployment>> {
    Router::new()
        .route("/v1/files", post(upload))
        .route("/v1/files/{id}", delete(remove))
        .route("/v1/files/{id}/content", get(content))
        .route("/v1/batches", post(create).get(list))
        .route("/v1/batches/{id}", get(retrieve))
        .route("/v1/batches/{id}/cancel", post(cancel))
        .layer(DefaultBodyLimit::max(MAX_BYTES + FORM_BYTES))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Order {
    input_file_id: String,
    endpoint: String,
    completion_window: String,
    metadata: Option<BTreeMap<String, String>>,
    #[serde(skip)]
    flaw: Option<Flaw>,
}

/// Why a batch fails validation.
#[derive(Serialize)]
struct Flaw {
    code: &'static str,
    message: String,
    line: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line<'a> {
    custom_id: String,
    method: String,
    url: String,
    #[serde(borrow)]
    body: &'a RawValue,
}

#[derive(Deserialize)]
struct Named {
    model: String,
}

async fn upload(State(deployment): Shared, mut form: Multipart) -> Served {
    let unread =
        |error: MultipartError| failure::unread(API, error.status(), &error.body_text(), MAX_BYTES);
    let (mut purpose, mut file) = (String::new(), None);
    while let Some(field) = form.next_field().await.map_err(unread)? {
        match (field.name(), field.file_name().map(str::to_owned)) {
            (Some("purpose"), _) => purpose = field.text().await.map_err(unread)?,
            (Some("file"), Some(name)) => file = Some((name, field.bytes().await.map_err(unread)?)),
            _ => {}
        }
    }
    let (name, bytes) = file
        .filter(|(name, _)| purpose == "batch" && name.ends_with(".jsonl"))
        .ok_or_else(|| failure::malformed(API, "Send a .jsonl `file` with the `purpose` batch."))?;
    let mut ledger = deployment.ledger();
    ledger.uploads += 1;
    let id = format!("file-{}", ledger.uploads);
    let object = json!({
        "id": id, "object": "file", "bytes": bytes.len(), "created_at": now(),
        "filename": name, "purpose": purpose, "status": "processed",
    });
    ledger.files.insert(id, bytes);
    Ok(ok(&object))
}

async fn remove(State(deployment): Shared, Path(id): Path<String>) -> Served {
    deployment
        .ledger()
        .files
        .remove(&id)
        .ok_or_else(|| no_file(&id))?;
    Ok(ok(&json!({"id": id, "object": "file", "deleted": true})))
}

async fn content(State(deployment): Shared, Path(id): Path<String>) -> Served {
    let ledger = deployment.ledger();
    if let Some(input) = ledger.files.get(&id) {
        return Ok(input.clone().into_response());
    }
    let (job, answers) = (ledger.jobs.iter())
        .flat_map(|job| [(job, true), (job, false)])
        .find(|(job, answers)| {
            id.contains(&job.id) && result_file(job, *answers).as_ref() == Some(&id)
        })
        .ok_or_else(|| no_file(&id))?;
    let fates = job
        .fates
        .iter()
        .filter(|(_, fate)| is_answer(fate) == answers);
    Ok(jsonl(fates.map(|(id, fate)| result(id, fate))))
}

fn result(id: &str, fate: &Fate) -> Value {
    let response = |status: u16, body: &[u8]| {
        (
            json!({"status_code": status, "request_id": format!("req_{id}"), "body": parsed(body)}),
            Value::Null,
        )
    };
    let undone =
        |code: &str, message: &str| (Value::Null, json!({"code": code, "message": message}));
    let (response, error) = match fate {
        Fate::Answered(body) => response(200, body),
        Fate::Refused(refusal) => response(refusal.status, &refusal.body),
        Fate::Expired => undone(
            "batch_expired",
            "The completion window closed before this request ran.",
        ),
        Fate::Cancelled => undone(
            "batch_cancelled",
            "The batch was cancelled before this request ran.",
        ),
    };
    json!({"id": format!("batch_req_{id}"), "custom_id": id, "response": response, "error": error})
}

async fn create(State(deployment): Shared, body: Bytes) -> Served {
    let mut order: Order = serde_json::from_slice(&body)
        .map_err(|error| failure::malformed(API, &error.to_string()))?;
    let api = match (order.endpoint.as_str(), order.completion_window.as_str()) {
        ("/v1/chat/completions", "24h") => Api::OpenAiChat,
        ("/v1/responses", "24h") => Api::OpenAiResponses,
        _ => {
            return Err(failure::malformed(
                API,
                "Invalid `endpoint` or `completion_window`.",
            ));
        }
    };
    let settings = &deployment.settings;
    let mut ledger = deployment.ledger();
    let file = ledger.files.get(&order.input_file_id).cloned();
    let file = file.ok_or_else(|| failure::malformed(API, "`input_file_id` names no file."))?;
    let read = if (ledger.jobs.len() as u64) < settings.batch.fail_first.into() {
        let message = "Enqueued token limit reached. Try again once some batches have completed.";
        Err(Flaw {
            code: "token_limit_exceeded",
            message: message.into(),
            line: None,
        })
    } else {
        validate(
            &file,
            &order.endpoint,
            settings.batch.max_requests.unwrap_or(MAX_REQUESTS),
        )
    };
    // A flaw shows only once the batch has been validated, after this reply.
    let entries = read.unwrap_or_else(|flaw| {
        order.flaw = Some(flaw);
        Vec::new()
    });
    Ok(ledger.open(settings, api, entries, Some(order), |job| {
        let mut object = show(job);
        object["status"] = "validating".into();
        object["request_counts"]["total"] = 0.into();
        object
    }))
}

fn validate<'a>(file: &'a [u8], endpoint: &str, most: usize) -> Result<Vec<Entry<'a>>, Flaw> {
    let flaw = |code, at: usize, message: &str| Flaw {
        code,
        message: message.into(),
        line: Some(at + 1),
    };
    let (mut entries, mut first_model) = (Vec::new(), None);
    for (at, text) in file
        .trim_ascii_end()
        .split(|byte| *byte == b'\n')
        .enumerate()
    {
        let unreadable =
            |error: serde_json::Error| flaw("invalid_json_line", at, &error.to_string());
        let line: Line = serde_json::from_slice(text).map_err(unreadable)?;
        let Named { model } = serde_json::from_str(line.body.get()).map_err(unreadable)?;
        if at >= most {
            return Err(flaw(
                "too_many_tasks",
                at,
                &format!("A batch holds at most {most} requests."),
            ));
        }
        if line.method != "POST" || line.url != endpoint {
            return Err(flaw(
                "url_mismatch",
                at,
                "The request is not a POST to the batch's endpoint.",
            ));
        }
        if !MODELS.contains(&model.as_str()) {
            return Err(flaw(
                "model_not_found",
                at,
                &format!("The simulator has no model {model:?}."),
            ));
        }
        if *first_model.get_or_insert_with(|| model.clone()) != model {
            return Err(flaw(
                "mismatched_model",
                at,
                "A batch holds requests to one model only.",
            ));
        }
        entries.push((line.custom_id, line.body));
    }
    match first_doubled(&entries) {
        Some(at) => Err(flaw(
            "duplicate_custom_id",
            at,
            "The custom_id is that of another request.",
        )),
        None => Ok(entries),
    }
}

async fn list(State(deployment): Shared, Query(paging): Query<Paging>) -> Served {
    let mut page = deployment.ledger().page(API, &paging, show)?;
    page["object"] = "list".into();
    Ok(ok(&page))
}

async fn retrieve(State(deployment): Shared, Path(id): Path<String>) -> Served {
    Ok(ok(&show(deployment.ledger().poll(API, &id)?)))
}

async fn cancel(State(deployment): Shared, Path(id): Path<String>) -> Served {
    Ok(ok(&show(deployment.ledger().cancel(API, &id)?)))
}

fn show(job: &Job) -> Value {
    let Some(order) = &job.order else {
        return Value::Null;
    };
    let status = match (job.ended, &order.flaw, job.cancelled) {
        (None, _, Some(_)) => "cancelling",
        (None, Some(_), None) => "validating",
        (None, None, None) => "in_progress",
        (Some(_), Some(_), _) => "failed",
        (Some(_), None, Some(_)) => "cancelled",
        _ if job.count(|fate| matches!(fate, Fate::Expired)) > 0 => "expired",
        _ => "completed",
    };
    let count = |answers| {
        job.ended
            .map_or(0, |_| job.count(|fate| is_answer(fate) == answers))
    };
    let flaw = order.flaw.as_ref().filter(|_| status == "failed");
    let mut object = json!({
        "id": job.id,
        "object": "batch",
        "endpoint": order.endpoint,
        "input_file_id": order.input_file_id,
        "completion_window": order.completion_window,
        "metadata": order.metadata,
        "status": status,
        "errors": flaw.map(|flaw| json!({"object": "list", "data": [flaw]})),
        "output_file_id": result_file(job, true),
        "error_file_id": result_file(job, false),
        "request_counts": {"total": job.fates.len(), "completed": count(true), "failed": count(false)},
        "created_at": job.created,
        "expires_at": job.created + WINDOW_S,
        "cancelling_at": job.cancelled,
    });
    if let Some(ended) = job.ended {
        object[format!("{status}_at")] = ended.into();
    }
    object
}

/// The id of the file of a batch's answers, or of its errors, if it has any.
fn result_file(job: &Job, answers: bool) -> Option<String> {
    let any = job.ended.is_some() && job.count(|fate| is_answer(fate) == answers) > 0;
    any.then(|| {
        format!(
            "file-{}-{}",
            job.id,
            if answers { "output" } else { "error" }
        )
    })
}

fn is_answer(fate: &Fate) -> bool {
    matches!(fate, Fate::Answered(_))
}

fn no_file(id: &str) -> Refusal {
    failure::missing(API, &format!("No such File object: {id}"))
}
