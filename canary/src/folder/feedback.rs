//! Reads the body of `POST /feedback`.

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::read::parse;
use super::rows::Flag;
use crate::id::{EventId, Key};

/// Why a body is not a flag. No message repeats what was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FeedbackError {
    #[error(r#"the body must be one JSON object, such as {{"id": "ev_…", "corrected": true}}"#)]
    NotAnObject,
    #[error("`id` is missing or is not text; send the value of the reply's x-reenact-event header")]
    NoId,
    #[error("`corrected` must be true, or false to take a flag back")]
    NoVerdict,
    /// Its id is mistyped, or another canary's.
    #[error(
        "this canary gave out no such id; send the value of the reply's x-reenact-event header, \
         unchanged"
    )]
    UnknownId,
}

/// Parses a body that arrived at `now`. `started` is when the canary's folder was created.
pub fn read(
    key: &Key,
    started: Timestamp,
    body: &[u8],
    now: Timestamp,
) -> Result<Flag, FeedbackError> {
    let fields: Option<Map<String, Value>> = parse(body).unwrap_or_default();
    let fields = fields.ok_or(FeedbackError::NotAnObject)?;
    let id = fields.get("id").and_then(Value::as_str).map(str::trim);
    let id = id.filter(|id| !id.is_empty()).ok_or(FeedbackError::NoId)?;
    let corrected = fields.get("corrected").and_then(reenact_events::json_flag);
    let corrected = corrected.ok_or(FeedbackError::NoVerdict)?;
    let id = EventId::parse(key, id).map_err(|_| FeedbackError::UnknownId)?;
    // An earlier split under the same name, in another folder, may have tried another candidate.
    if id.assignment().is_some() && id.time() < started {
        return Err(FeedbackError::UnknownId);
    }
    Ok(Flag {
        id,
        corrected,
        time: now,
    })
}
