//! OpenAI's errors, and its Files and Batch API.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::multipart::MultipartError;
use axum::extract::{DefaultBodyLimit, Multipart, Path, Query, State};
use axum::response::IntoResponse;
use axum::routing::{delete, get, post};
use reenact_wire::Api;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::MODELS;
use crate::batch::{
    Entry, Handled, Job, Outcome, Service, WINDOW_S, first_duplicate, jsonl, now, ok, parsed,
};
use crate::deployment::{Deployment, Shared};
use crate::failure::{self, Refusal};
use crate::imitation::{ErrorKind, Imitation};

pub(super) const CHAT: &Imitation = &Imitation {
    api: Api::OpenAiChat,
    error_labels: |kind| match kind {
        ErrorKind::Invalid | ErrorKind::NotFound | ErrorKind::TooLarge => (INVALID, None),
        ErrorKind::UnknownModel => (INVALID, Some("model_not_found")),
        ErrorKind::TooLong => (INVALID, Some("context_length_exceeded")),
        ErrorKind::RateLimit => ("requests", Some("rate_limit_exceeded")),
        ErrorKind::Server => ("server_error", None),
        ErrorKind::Overloaded => ("server_error", Some("server_is_overloaded")),
    },
    too_long: |tokens, window| {
        format!("This model's maximum context length is {window} tokens, not {tokens}.")
    },
    overloaded_status: 503,
    error_event: "data: ",
};
pub(super) const RESPONSES: &Imitation = &Imitation {
    api: Api::OpenAiResponses,
    error_event: "event: error\ndata: ",
    ..*CHAT
};
/// The two APIs share their batches, files and errors.
const BATCHES: Service = Service {
    api: CHAT,
    prefix: "batch_",
    max_page: 100,
};
const INVALID: &str = "invalid_request_error";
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

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Submission {
    input_file_id: String,
    endpoint: String,
    completion_window: String,
    metadata: Option<BTreeMap<String, String>>,
}

/// Why a batch fails validation.
#[derive(Serialize)]
struct ValidationError {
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

async fn upload(State(deployment): Shared, mut form: Multipart) -> Handled {
    let unread = |error: MultipartError| {
        failure::unread(CHAT, error.status(), &error.body_text(), MAX_BYTES)
    };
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
        .ok_or_else(|| {
            failure::malformed(CHAT, "Send a .jsonl `file` with the `purpose` batch.")
        })?;
    let mut batch_store = deployment.batch_store();
    batch_store.uploads += 1;
    let id = format!("file-{}", batch_store.uploads);
    let object = json!({
        "id": id, "object": "file", "bytes": bytes.len(), "created_at": now(),
        "filename": name, "purpose": purpose, "status": "processed",
    });
    batch_store.files.insert(id, bytes);
    Ok(ok(&object))
}

async fn remove(State(deployment): Shared, Path(id): Path<String>) -> Handled {
    deployment
        .batch_store()
        .files
        .remove(&id)
        .ok_or_else(|| no_file(&id))?;
    Ok(ok(&json!({"id": id, "object": "file", "deleted": true})))
}

async fn content(State(deployment): Shared, Path(id): Path<String>) -> Handled {
    let batch_store = deployment.batch_store();
    if let Some(input) = batch_store.files.get(&id) {
        return Ok(input.clone().into_response());
    }
    let (job, answers) = (batch_store.jobs.iter())
        .flat_map(|job| [(job, true), (job, false)])
        .find(|(job, answers)| {
            id.contains(&job.id) && result_file(job, *answers).as_ref() == Some(&id)
        })
        .ok_or_else(|| no_file(&id))?;
    let outcomes = job
        .outcomes
        .iter()
        .filter(|(_, outcome)| is_answer(outcome) == answers);
    Ok(jsonl(outcomes.map(|(id, outcome)| result(id, outcome))))
}

fn result(id: &str, outcome: &Outcome) -> Value {
    let response = |status: u16, body: &[u8]| {
        (
            json!({"status_code": status, "request_id": format!("req_{id}"), "body": parsed(body)}),
            Value::Null,
        )
    };
    let undone =
        |code: &str, message: &str| (Value::Null, json!({"code": code, "message": message}));
    let (response, error) = match outcome {
        Outcome::Answered(body) => response(200, body),
        Outcome::Refused(refusal) => response(refusal.status, &refusal.body),
        Outcome::Expired => undone(
            "batch_expired",
            "The completion window closed before this request ran.",
        ),
        Outcome::Cancelled => undone(
            "batch_cancelled",
            "The batch was cancelled before this request ran.",
        ),
    };
    json!({"id": format!("batch_req_{id}"), "custom_id": id, "response": response, "error": error})
}

async fn create(State(deployment): Shared, body: Bytes) -> Handled {
    let submission: Submission = serde_json::from_slice(&body)
        .map_err(|error| failure::malformed(CHAT, &error.to_string()))?;
    let api = match (
        submission.endpoint.as_str(),
        submission.completion_window.as_str(),
    ) {
        ("/v1/chat/completions", "24h") => CHAT,
        ("/v1/responses", "24h") => RESPONSES,
        _ => {
            return Err(failure::malformed(
                CHAT,
                "Invalid `endpoint` or `completion_window`.",
            ));
        }
    };
    let settings = &deployment.settings;
    let mut batch_store = deployment.batch_store();
    let file = batch_store.files.get(&submission.input_file_id).cloned();
    let file = file.ok_or_else(|| failure::malformed(CHAT, "`input_file_id` names no file."))?;
    let read = if (batch_store.jobs.len() as u64) < settings.batch.fail_first.into() {
        let message = "Enqueued token limit reached. Try again once some batches have completed.";
        Err(ValidationError {
            code: "token_limit_exceeded",
            message: message.into(),
            line: None,
        })
    } else {
        validate(
            &file,
            &submission.endpoint,
            settings.batch.max_requests.unwrap_or(MAX_REQUESTS),
        )
    };
    // As at OpenAI, a validation error appears only in later replies.
    let mut details = json!(submission);
    let entries = read.unwrap_or_else(|invalid| {
        details["invalid"] = json!(invalid);
        Vec::new()
    });
    Ok(
        batch_store.open(settings, &BATCHES, api, entries, details, &|job| {
            let mut object = show(job);
            object["status"] = "validating".into();
            object["request_counts"]["total"] = 0.into();
            object
        }),
    )
}

fn validate<'a>(
    file: &'a [u8],
    endpoint: &str,
    most: usize,
) -> Result<Vec<Entry<'a>>, ValidationError> {
    let invalid = |code, at: usize, message: &str| ValidationError {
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
            |error: serde_json::Error| invalid("invalid_json_line", at, &error.to_string());
        let line: Line = serde_json::from_slice(text).map_err(unreadable)?;
        let Named { model } = serde_json::from_str(line.body.get()).map_err(unreadable)?;
        let (code, message) = if at >= most {
            (
                "too_many_tasks",
                format!("A batch holds at most {most} requests."),
            )
        } else if line.method != "POST" || line.url != endpoint {
            (
                "url_mismatch",
                "The request is not a POST to the batch's endpoint.".into(),
            )
        } else if !MODELS.contains(&model.as_str()) {
            (
                "model_not_found",
                format!("The simulator has no model {model:?}."),
            )
        } else if *first_model.get_or_insert_with(|| model.clone()) != model {
            (
                "mismatched_model",
                "A batch holds requests to one model only.".into(),
            )
        } else {
            entries.push((line.custom_id, line.body));
            continue;
        };
        return Err(invalid(code, at, &message));
    }
    let message = "The custom_id is that of another request.";
    match first_duplicate(&entries) {
        Some(at) => Err(invalid("duplicate_custom_id", at, message)),
        None => Ok(entries),
    }
}

#[derive(Deserialize)]
struct Paging {
    limit: Option<usize>,
    after: Option<String>,
}

async fn list(State(deployment): Shared, Query(paging): Query<Paging>) -> Handled {
    let mut page =
        deployment
            .batch_store()
            .page(&BATCHES, paging.limit, paging.after, None, &show)?;
    page["object"] = "list".into();
    Ok(ok(&page))
}

async fn retrieve(State(deployment): Shared, Path(id): Path<String>) -> Handled {
    Ok(ok(&show(deployment.batch_store().poll(&BATCHES, &id)?)))
}

async fn cancel(State(deployment): Shared, Path(id): Path<String>) -> Handled {
    Ok(ok(&show(deployment.batch_store().cancel(&BATCHES, &id)?)))
}

fn show(job: &Job) -> Value {
    let (details, invalid) = (&job.details, job.details.get("invalid"));
    let status = match (job.ended, invalid, job.cancelled) {
        (None, _, Some(_)) => "cancelling",
        (None, Some(_), None) => "validating",
        (None, None, None) => "in_progress",
        (Some(_), Some(_), _) => "failed",
        (Some(_), None, Some(_)) => "cancelled",
        _ if job.count(|outcome| matches!(outcome, Outcome::Expired)) > 0 => "expired",
        _ => "completed",
    };
    let count = |answers| {
        job.ended
            .map_or(0, |_| job.count(|outcome| is_answer(outcome) == answers))
    };
    let invalid = invalid.filter(|_| status == "failed");
    let mut object = json!({
        "id": job.id,
        "object": "batch",
        "endpoint": details["endpoint"],
        "input_file_id": details["input_file_id"],
        "completion_window": details["completion_window"],
        "metadata": details["metadata"],
        "status": status,
        "errors": invalid.map(|invalid| json!({"object": "list", "data": [invalid]})),
        "output_file_id": result_file(job, true),
        "error_file_id": result_file(job, false),
        "request_counts": {"total": job.outcomes.len(), "completed": count(true), "failed": count(false)},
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
    let any = job.ended.is_some() && job.count(|outcome| is_answer(outcome) == answers) > 0;
    any.then(|| {
        format!(
            "file-{}-{}",
            job.id,
            if answers { "output" } else { "error" }
        )
    })
}

fn is_answer(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Answered(_))
}

fn no_file(id: &str) -> Refusal {
    failure::missing(CHAT, &format!("No such File object: {id}"))
}
