//! Errors that servers report, in each shape they use.

use std::fmt;

use serde_json::Value;

use crate::json;

/// An error as a server reported it.
#[derive(Clone, Debug, Default, PartialEq, Eq, thiserror::Error)]
pub struct ApiError {
    /// Its type, such as `rate_limit_error`.
    pub kind: Option<String>,
    /// Its code, such as `context_length_exceeded` or `402`.
    pub code: Option<String>,
    /// The server's words, which may echo the request.
    pub message: String,
}

impl fmt::Display for ApiError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = &self.message;
        match (&self.kind, &self.code) {
            (Some(kind), Some(code)) if kind != code => {
                write!(formatter, "{message} ({kind}, {code})")
            }
            (Some(label), _) | (None, Some(label)) => write!(formatter, "{message} ({label})"),
            (None, None) => formatter.write_str(message),
        }
    }
}

/// Why a body that came with HTTP 200 is not a reply.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplyError {
    /// The server reported a failure.
    #[error(transparent)]
    Api(ApiError),
    /// The body is incomplete, or is not this API's. The text never quotes it.
    #[error("{0}")]
    Malformed(String),
}

impl ReplyError {
    /// A failure that the server gave as a status or a stop reason.
    pub(crate) fn failed(code: &str, message: &str) -> Self {
        Self::Api(ApiError {
            kind: None,
            code: Some(code.into()),
            message: message.into(),
        })
    }

    /// The error that `body` reports, else `problem`.
    pub(crate) fn reported_or(body: &[u8], problem: impl Into<String>) -> Self {
        read_error(body).map_or_else(|| Self::Malformed(problem.into()), Self::Api)
    }
}

/// Reads an error body of any API. `None` means that the body reports no error.
pub fn read_error(body: &[u8]) -> Option<ApiError> {
    let body: Value = serde_json::from_slice(body).ok()?;
    // Gemini wraps its error in an array.
    let body = body.get(0).unwrap_or(&body);
    let bare =
        body["message"].is_string() || body["Message"].is_string() || !body["detail"].is_null();
    error_in(&body["error"]).or_else(|| error_in(body).filter(|_| bare))
}

/// Reads the value of an `error` field.
pub(crate) fn error_in(error: &Value) -> Option<ApiError> {
    let label = |value: &Value| (!json::is_blank(value)).then(|| json::as_text(value).into_owned());
    let mut message = match error {
        Value::String(message) if !message.is_empty() => message.clone(),
        Value::Object(fields) if !fields.values().all(json::is_blank) => label(&error["message"])
            .or_else(|| label(&error["Message"]))
            .or_else(|| label(&error["detail"]))
            .unwrap_or_else(|| "the server gave no message".into()),
        _ => return None,
    };
    // OpenRouter keeps the upstream provider's own words here.
    if let Some(upstream) = label(&error["metadata"]["raw"]) {
        message = format!("{message}: {upstream}");
    }
    Some(ApiError {
        kind: label(&error["type"])
            .filter(|kind| kind != "error")
            .or_else(|| label(&error["status"]))
            .or_else(|| label(&error["__type"])),
        code: label(&error["details"]["error_code"]).or_else(|| label(&error["code"])),
        message,
    })
}
