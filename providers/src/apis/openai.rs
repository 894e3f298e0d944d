//! OpenAI's Files and Batch API.

use reenact_wire::{Api, ApiError};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::batch::item::{Item, empty, refused};
use crate::batch::service::{BatchLimits, BatchService, Fields};
use crate::batch::status::{Batch, State, text};
use crate::classify::classify;
use crate::http::Http;
use crate::scrub::Scrubber;
use crate::{Cause, Failure};

/// The key of OpenAI's metadata that holds a batch's tag.
const TAG_KEY: &str = "reenact";

pub(super) static BATCHES: BatchService = BatchService {
    limits: BatchLimits {
        requests: 50_000,
        bytes: 200_000_000,
        one_model: true,
    },
    framing: ["", "\n", "\n"],
    entry: |api, custom_id, body| {
        serde_json::to_vec(&Entry {
            custom_id,
            method: "POST",
            url: endpoint(api),
            body,
        })
    },
    is_under_api_path: false,
    submission: Some(|api, file, tag| {
        json!({
            "completion_window": "24h",
            "endpoint": endpoint(api),
            "input_file_id": file,
            "metadata": {TAG_KEY: tag},
        })
    }),
    has_tags: true,
    cursor: "after",
    read_batch,
    read_item,
};

#[derive(Serialize)]
struct Entry<'a> {
    custom_id: &'a str,
    method: &'a str,
    url: String,
    body: Fields<'a>,
}

#[derive(Deserialize)]
struct Line<'a> {
    custom_id: String,
    #[serde(borrow)]
    response: Option<Response<'a>>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Response<'a> {
    status_code: Option<u16>,
    #[serde(borrow)]
    body: Option<&'a RawValue>,
}

/// How an API is named inside a batch, whatever the base URL.
fn endpoint(api: Api) -> String {
    format!("/v1{}", api.path())
}

fn read_batch(object: &Value, scrubber: &Scrubber) -> Option<Batch> {
    let count = |name: &str| object["request_counts"][name].as_u64();
    let result_paths = ["output_file_id", "error_file_id"]
        .iter()
        .filter_map(|name| Some(["files".into(), text(&object[name])?, "content".into()]))
        .collect();
    Some(Batch {
        id: text(&object["id"])?,
        state: match object["status"].as_str()? {
            "completed" | "expired" | "cancelled" => State::Ended,
            // Whatever was answered is paid for.
            "failed" if text(&object["output_file_id"]).is_some() => State::Ended,
            "failed" => State::Failed(invalid(&object["errors"]["data"], scrubber)),
            _ => State::Working,
        },
        is_cancelling: object["status"] == "cancelling",
        requests: count("total").filter(|total| *total > 0),
        finished: count("completed")
            .zip(count("failed"))
            .map(|(good, bad)| good.saturating_add(bad)),
        created: object["created_at"].as_u64(),
        succeeded: count("completed"),
        tag: text(&object["metadata"][TAG_KEY]),
        input_file: text(&object["input_file_id"]),
        result_paths,
    })
}

/// The first reason for which a batch failed validation.
fn invalid(errors: &Value, scrubber: &Scrubber) -> Failure {
    let first = &errors[0];
    let error = ApiError {
        kind: None,
        code: text(&first["code"]),
        message: text(&first["message"]).unwrap_or_else(|| "the server gave no reason".into()),
    };
    let cause = match error.code.as_deref() {
        Some("token_limit_exceeded" | "request_limit_exceeded") => Cause::RateLimited,
        _ => classify(400, &error),
    };
    let place = first["line"]
        .as_u64()
        .map(|line| format!(" at line {line}"))
        .unwrap_or_default();
    Failure {
        cause,
        detail: crate::Detail {
            known: format!("the batch failed validation{place}"),
            words: scrubber.detail(&error.message),
        },
        attempts: 1,
        lost_attempts: 0,
    }
}

fn read_item(http: &Http, line: &[u8]) -> Option<Item> {
    let line: Line = serde_json::from_slice(line).ok()?;
    let (status, body) = line
        .response
        .map_or((None, None), |given| (given.status_code, given.body));
    let error_status = status.filter(|status| *status >= 300);
    let read = match (error_status, body, line.error) {
        (None, Some(body), None) => http.check(body.get().as_bytes()),
        (None, None, None) => Err(empty(http)),
        _ => Err(refused(
            http,
            error_status.unwrap_or(200),
            line.error.or(body),
        )),
    };
    Some(Item::new(line.custom_id, read))
}
