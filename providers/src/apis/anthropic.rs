//! Anthropic's Message Batches.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Cause;
use crate::batch::item::{Item, empty, refused};
use crate::batch::service::{BatchLimits, BatchService, Fields};
use crate::batch::status::{Batch, State, text};
use crate::http::{Delivery, Http};

pub(super) static BATCHES: BatchService = BatchService {
    limits: BatchLimits {
        requests: 100_000,
        bytes: 256_000_000,
        one_model: false,
    },
    framing: [r#"{"requests":["#, ",", "]}"],
    entry: |_, custom_id, params| serde_json::to_vec(&Entry { custom_id, params }),
    is_under_api_path: true,
    submission: None,
    has_tags: false,
    cursor: "after_id",
    read_batch: |object, _| read_batch(object),
    read_item,
};

#[derive(Serialize)]
struct Entry<'a> {
    custom_id: &'a str,
    params: Fields<'a>,
}

#[derive(Deserialize)]
struct Line<'a> {
    custom_id: String,
    #[serde(borrow)]
    result: Option<LineResult<'a>>,
}

#[derive(Deserialize)]
struct LineResult<'a> {
    r#type: String,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

fn read_batch(object: &Value) -> Option<Batch> {
    let sum = |names: &[&str]| {
        names.iter().try_fold(0u64, |sum, name| {
            sum.checked_add(object["request_counts"][name].as_u64()?)
        })
    };
    let outcomes = ["processing", "succeeded", "errored", "canceled", "expired"];
    let created = object["created_at"]
        .as_str()
        .and_then(|time| time.parse::<jiff::Timestamp>().ok());
    let id = text(&object["id"])?;
    Some(Batch {
        // The path is never taken from `results_url`, so the key goes only to `base_url`.
        result_paths: vec![["batches", &id, "results"].map(String::from)],
        id,
        state: match object["processing_status"].as_str()? {
            "ended" => State::Ended,
            _ => State::Working,
        },
        is_cancelling: object["processing_status"] == "canceling",
        requests: sum(&outcomes),
        finished: sum(&outcomes[1..]),
        created: created.and_then(|time| time.as_second().try_into().ok()),
        succeeded: sum(&["succeeded"]),
        tag: None,
        input_file: None,
    })
}

fn read_item(http: &Http, line: &[u8]) -> Option<Item> {
    let line: Line = serde_json::from_slice(line).ok()?;
    let read = match line
        .result
        .as_ref()
        .map(|result| (result.r#type.as_str(), result.message, result.error))
    {
        Some(("succeeded", Some(message), _)) => http.check(message.get().as_bytes()),
        Some(("errored", _, error)) => Err(refused(http, 200, error)),
        Some((how @ ("expired" | "canceled"), ..)) => {
            Err(http.failed_try(Cause::Expired, Delivery::Refused, &format!("it was {how}")))
        }
        _ => Err(empty(http)),
    };
    Some(Item::new(line.custom_id, read))
}
