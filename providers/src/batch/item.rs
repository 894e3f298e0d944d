//! One line of a batch's results.

use reenact_wire::{Api, ApiError, Reply, read_error};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::classify::{classify, is_transient};
use crate::http::{Http, Reach, Setback};
use crate::{Cause, Failure};

/// What became of one request.
#[derive(Debug)]
pub struct Item {
    /// The id that it was added under.
    pub id: String,
    /// Its outcome.
    pub outcome: Outcome,
}

/// A batched request's outcome.
#[derive(Debug)]
#[allow(
    clippy::large_enum_variant,
    reason = "nearly every outcome is the large one"
)]
pub enum Outcome {
    /// It was answered, and billed.
    Answered {
        /// The reply's JSON, without the key.
        body: String,
        /// What `body` says.
        reply: Reply,
    },
    /// It expired, was cancelled or met a passing fault, and may succeed in another batch.
    Again(Failure),
    /// It would fail again. The cause's scope says whether the run can go on.
    Failed(Failure),
}

#[derive(Deserialize)]
struct Line<'a> {
    custom_id: String,
    #[serde(borrow)]
    result: Option<AnthropicResult<'a>>,
    #[serde(borrow)]
    response: Option<OpenAiResponse<'a>>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct AnthropicResult<'a> {
    r#type: String,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct OpenAiResponse<'a> {
    status_code: Option<u16>,
    #[serde(borrow)]
    body: Option<&'a RawValue>,
}

/// Reads a line, or gives `None` if it names no request.
pub(super) fn read_item(http: &Http, line: &[u8]) -> Option<Item> {
    let line: Line = serde_json::from_slice(line).ok()?;
    let read = match http.api {
        Api::Anthropic => anthropic(http, line.result),
        Api::OpenAiChat | Api::OpenAiResponses => openai(http, line.response, line.error),
    };
    let outcome = match read {
        Ok((body, reply)) => Outcome::Answered { body, reply },
        Err(Setback {
            cause,
            reach,
            detail,
            ..
        }) => {
            let lost_attempts = u32::from(reach == Reach::Lost);
            let failure = Failure {
                cause,
                detail,
                attempts: 1,
                lost_attempts,
            };
            if cause == Cause::Expired || is_transient(cause) {
                Outcome::Again(failure)
            } else {
                Outcome::Failed(failure)
            }
        }
    };
    Some(Item {
        id: line.custom_id,
        outcome,
    })
}

fn anthropic(http: &Http, result: Option<AnthropicResult>) -> Result<(String, Reply), Setback> {
    let result = result.ok_or_else(|| empty(http))?;
    match (result.r#type.as_str(), result.message, result.error) {
        ("succeeded", Some(message), _) => http.check(message.get().as_bytes()),
        ("errored", _, error) => Err(refused(http, 200, error)),
        (how @ ("expired" | "canceled"), ..) => {
            Err(http.setback(Cause::Expired, Reach::Refused, &format!("it was {how}")))
        }
        _ => Err(empty(http)),
    }
}

fn openai(
    http: &Http,
    response: Option<OpenAiResponse>,
    error: Option<&RawValue>,
) -> Result<(String, Reply), Setback> {
    let (status, body) = response.map_or((None, None), |given| (given.status_code, given.body));
    let error_status = status.filter(|status| *status >= 300);
    match (error_status, body, error) {
        (None, Some(body), None) => http.check(body.get().as_bytes()),
        (None, None, None) => Err(empty(http)),
        _ => Err(refused(http, error_status.unwrap_or(200), error.or(body))),
    }
}

/// With a status of 200, the error's own type decides.
fn refused(http: &Http, status: u16, error: Option<&RawValue>) -> Setback {
    let json = error.map_or("", RawValue::get);
    let error = read_error(json.as_bytes()).unwrap_or_else(|| ApiError {
        kind: None,
        code: None,
        message: json.to_owned(),
    });
    let cause = match error.code.as_deref() {
        Some("batch_expired" | "batch_cancelled") => Cause::Expired,
        _ => classify(status, &error),
    };
    http.reported(cause, Reach::Refused, "an error in a batch", &error)
}

fn empty(http: &Http) -> Setback {
    http.setback(
        Cause::MalformedReply,
        Reach::Lost,
        "the result holds neither a reply nor an error",
    )
}
