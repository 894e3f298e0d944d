//! Errors and transient faults, as each API words them.

use axum::{
    http::{HeaderValue, StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use reenact_wire::{Api, ApiError, write_error};

use crate::{MODELS, Rejection};

const INVALID: &str = "invalid_request_error";
const RETRY_AFTER_MS: &str = "20";

/// A failure that a retry may not meet again.
#[derive(Clone, Copy)]
pub(crate) enum Fault {
    RateLimit,
    ServerError,
    Overloaded,
    ErrorInSuccess,
    EndsEarly,
}

impl Fault {
    pub const ALL: [Self; 5] = [
        Self::RateLimit,
        Self::ServerError,
        Self::Overloaded,
        Self::ErrorInSuccess,
        Self::EndsEarly,
    ];

    /// What is sent in place of the good body.
    pub fn spoil(self, api: Api, stream: bool, mut body: Vec<u8>) -> Response {
        match self {
            Self::RateLimit => {
                let kinds = ("rate_limit_error", "requests", Some("rate_limit_exceeded"));
                let body = error(api, kinds, "Simulated rate limit.");
                let mut response = response(429, false, body);
                let delay = HeaderValue::from_static(RETRY_AFTER_MS);
                response.headers_mut().insert("retry-after-ms", delay);
                response
            }
            Self::ServerError => server_error(api).into_response(),
            Self::Overloaded if api == Api::Anthropic => response(529, false, overloaded(api)),
            Self::Overloaded => response(503, false, overloaded(api)),
            Self::ErrorInSuccess if stream => {
                let start: &[u8] = match api {
                    Api::OpenAiChat => b"data: ",
                    Api::Anthropic | Api::OpenAiResponses => b"event: error\ndata: ",
                };
                response(200, true, [start, &overloaded(api), b"\n\n"].concat())
            }
            Self::ErrorInSuccess => response(200, false, overloaded(api)),
            Self::EndsEarly => {
                body.truncate(body.len() / 2);
                response(200, stream, body)
            }
        }
    }
}

pub(crate) fn response(status: u16, stream: bool, body: Vec<u8>) -> Response {
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let content_type = if stream {
        "text/event-stream"
    } else {
        "application/json"
    };
    (status, [(CONTENT_TYPE, content_type)], body).into_response()
}

/// An error, which is either a response or one result of a batch.
pub(crate) struct Refusal {
    pub status: u16,
    pub body: Vec<u8>,
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        response(self.status, false, self.body)
    }
}

fn refusal(status: u16, body: Vec<u8>) -> Refusal {
    Refusal { status, body }
}

pub(crate) fn malformed(api: Api, message: &str) -> Refusal {
    refusal(400, error(api, (INVALID, INVALID, None), message))
}

pub(crate) fn missing(api: Api, message: &str) -> Refusal {
    refusal(404, error(api, ("not_found_error", INVALID, None), message))
}

pub(crate) fn server_error(api: Api) -> Refusal {
    let kinds = ("api_error", "server_error", None);
    refusal(500, error(api, kinds, "Simulated server error."))
}

/// A body that could not be read, with the status and the words that the framework gave for it.
pub(crate) fn unread(api: Api, status: StatusCode, why: &str, limit: usize) -> Refusal {
    if status != StatusCode::PAYLOAD_TOO_LARGE {
        return malformed(api, why);
    }
    let message = format!("The request body is over the limit of {limit} bytes.");
    let kinds = ("request_too_large", INVALID, None);
    refusal(413, error(api, kinds, &message))
}

pub(crate) fn rejected(api: Api, rejection: &Rejection) -> Refusal {
    match rejection {
        Rejection::UnknownModel(model) => {
            let known = MODELS.join(", ");
            let message = format!("The simulator has no model {model:?}. It has {known}.");
            let kinds = ("not_found_error", INVALID, Some("model_not_found"));
            refusal(404, error(api, kinds, &message))
        }
        Rejection::TooLong { tokens, window } => {
            let message = if api == Api::Anthropic {
                format!("prompt is too long: {tokens} tokens > {window} maximum")
            } else {
                format!("This model's maximum context length is {window} tokens, not {tokens}.")
            };
            let kinds = (INVALID, INVALID, Some("context_length_exceeded"));
            refusal(400, error(api, kinds, &message))
        }
    }
}

fn overloaded(api: Api) -> Vec<u8> {
    let code = Some("server_is_overloaded");
    let kinds = ("overloaded_error", "server_error", code);
    error(api, kinds, "Simulated overload.")
}

/// An error body, given Anthropic's type for it, then OpenAI's type and code.
fn error(api: Api, kinds: (&str, &str, Option<&str>), message: &str) -> Vec<u8> {
    let (kind, code) = match (api, kinds) {
        (Api::Anthropic, (kind, _, _)) => (kind, None),
        (_, (_, kind, code)) => (kind, code),
    };
    let error = ApiError {
        kind: Some(kind.to_owned()),
        code: code.map(str::to_owned),
        message: message.to_owned(),
    };
    write_error(api, &error)
}
