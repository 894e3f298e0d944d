//! One line of a batch's results.

use reenact_wire::{ApiError, Reply, read_error};
use serde_json::value::RawValue;

use crate::classify::{classify, is_transient};
use crate::http::{Delivery, FailedTry, Http};
use crate::{Cause, Failure};

/// What became of one request.
#[derive(Debug)]
pub struct Item {
    /// The id that it was added under.
    pub id: String,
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
    /// It expired, was cancelled or met a temporary fault, and may succeed in another batch.
    Again(Failure),
    /// It would fail again. The cause's scope says whether the run can go on.
    Failed(Failure),
}

impl Item {
    pub(crate) fn new(id: String, read: Result<(String, Reply), FailedTry>) -> Self {
        let outcome = match read {
            Ok((body, reply)) => Outcome::Answered { body, reply },
            Err(failed) => {
                let (cause, is_lost) = (failed.cause, failed.delivery == Delivery::Lost);
                let failure = failed.into_failure(1, is_lost.into());
                if cause == Cause::Expired || is_transient(cause) {
                    Outcome::Again(failure)
                } else {
                    Outcome::Failed(failure)
                }
            }
        };
        Self { id, outcome }
    }
}

/// With a status of 200, the error's own type decides.
pub(crate) fn refused(http: &Http, status: u16, error: Option<&RawValue>) -> FailedTry {
    let json = error.map_or("", RawValue::get);
    let error = read_error(json.as_bytes()).unwrap_or_else(|| ApiError {
        message: json.to_owned(),
        ..ApiError::default()
    });
    let cause = match error.code.as_deref() {
        Some("batch_expired" | "batch_cancelled") => Cause::Expired,
        _ => classify(status, &error),
    };
    http.reported(cause, Delivery::Refused, "an error in a batch", &error)
}

pub(crate) fn empty(http: &Http) -> FailedTry {
    http.failed_try(
        Cause::MalformedReply,
        Delivery::Lost,
        "the result holds neither a reply nor an error",
    )
}
