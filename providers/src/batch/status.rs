//! What a provider says of a batch.

use reenact_wire::{Api, ApiError};
use serde_json::Value;

use crate::classify::classify;
use crate::scrub::Scrubber;
use crate::{Cause, Failure};

/// The key of OpenAI's metadata that holds a batch's tag.
pub(super) const TAG_KEY: &str = "reenact";

/// A batch at the provider, as last seen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    /// The provider's name for it.
    pub id: String,
    /// How far it has come.
    pub state: State,
    /// How many requests it holds. OpenAI counts them only once they are validated.
    pub requests: Option<u64>,
    /// How many of them have an outcome.
    pub finished: Option<u64>,
    /// When it was made, in Unix seconds by the provider's clock.
    pub created: Option<u64>,
    pub(super) succeeded: Option<u64>,
    pub(super) tag: Option<String>,
    pub(super) input_file: Option<String>,
    pub(super) result_files: Vec<String>,
}

/// How far a batch has come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    /// Ask again later.
    Working,
    /// It was completed, expired or cancelled, and its results can be read.
    Ended,
    /// It failed validation, and nothing was billed. [`Cause::RateLimited`] means that the
    /// account's queue was full.
    Failed(Failure),
}

/// Reads a batch object, or gives `None` if this is not one.
pub(super) fn read_batch(api: Api, object: &Value, scrubber: &Scrubber) -> Option<Batch> {
    match api {
        Api::Anthropic => anthropic(object),
        Api::OpenAiChat | Api::OpenAiResponses => openai(object, scrubber),
    }
}

fn anthropic(object: &Value) -> Option<Batch> {
    let sum = |names: &[&str]| {
        names.iter().try_fold(0u64, |sum, name| {
            sum.checked_add(object["request_counts"][name].as_u64()?)
        })
    };
    let outcomes = ["processing", "succeeded", "errored", "canceled", "expired"];
    let created = object["created_at"]
        .as_str()
        .and_then(|time| time.parse::<jiff::Timestamp>().ok());
    Some(Batch {
        id: text(&object["id"])?,
        state: match object["processing_status"].as_str()? {
            "ended" => State::Ended,
            _ => State::Working,
        },
        requests: sum(&outcomes),
        finished: sum(&outcomes[1..]),
        created: created.and_then(|time| time.as_second().try_into().ok()),
        succeeded: sum(&["succeeded"]),
        tag: None,
        input_file: None,
        result_files: Vec::new(),
    })
}

fn openai(object: &Value, scrubber: &Scrubber) -> Option<Batch> {
    let count = |name: &str| object["request_counts"][name].as_u64();
    let result_files: Vec<String> = ["output_file_id", "error_file_id"]
        .iter()
        .filter_map(|name| text(&object[name]))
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
        requests: count("total").filter(|total| *total > 0),
        finished: count("completed")
            .zip(count("failed"))
            .map(|(good, bad)| good.saturating_add(bad)),
        created: object["created_at"].as_u64(),
        succeeded: count("completed"),
        tag: text(&object["metadata"][TAG_KEY]),
        input_file: text(&object["input_file_id"]),
        result_files,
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

pub(super) fn text(value: &Value) -> Option<String> {
    value
        .as_str()
        .filter(|text| !text.is_empty())
        .map(str::to_owned)
}
