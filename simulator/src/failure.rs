//! Errors and transient faults, as each API words them.

use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use reenact_wire::{ApiError, write_error};

use crate::imitation::{ErrorKind, Imitation};
use crate::{MODELS, Rejection};

const RETRY_AFTER_MS: &str = "20";

/// A temporary failure.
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
    pub fn response(self, api: &Imitation, stream: bool, mut body: Vec<u8>) -> Response {
        match self {
            Self::RateLimit => {
                let mut response = refusal(api, 429, ErrorKind::RateLimit, "Simulated rate limit.")
                    .into_response();
                let delay = HeaderValue::from_static(RETRY_AFTER_MS);
                response.headers_mut().insert("retry-after-ms", delay);
                response
            }
            Self::ServerError => server_error(api).into_response(),
            Self::Overloaded => overloaded(api).into_response(),
            Self::ErrorInSuccess if stream => {
                let event = [api.error_event.as_bytes(), &overloaded(api).body, b"\n\n"].concat();
                response(200, true, event)
            }
            Self::ErrorInSuccess => response(200, false, overloaded(api).body),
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

pub(crate) fn malformed(api: &Imitation, message: &str) -> Refusal {
    refusal(api, 400, ErrorKind::Invalid, message)
}

pub(crate) fn missing(api: &Imitation, message: &str) -> Refusal {
    refusal(api, 404, ErrorKind::NotFound, message)
}

pub(crate) fn server_error(api: &Imitation) -> Refusal {
    refusal(api, 500, ErrorKind::Server, "Simulated server error.")
}

/// A body that could not be read, with the status and the words that the framework gave for it.
pub(crate) fn unread(api: &Imitation, status: StatusCode, why: &str, limit: usize) -> Refusal {
    if status != StatusCode::PAYLOAD_TOO_LARGE {
        return malformed(api, why);
    }
    let message = format!("The request body is over the limit of {limit} bytes.");
    refusal(api, 413, ErrorKind::TooLarge, &message)
}

pub(crate) fn rejected(api: &Imitation, rejection: &Rejection) -> Refusal {
    match rejection {
        Rejection::UnknownModel(model) => {
            let known = MODELS.join(", ");
            let message = format!("The simulator has no model {model:?}. It has {known}.");
            refusal(api, 404, ErrorKind::UnknownModel, &message)
        }
        Rejection::TooLong { tokens, window } => refusal(
            api,
            400,
            ErrorKind::TooLong,
            &(api.too_long)(*tokens, *window),
        ),
    }
}

fn overloaded(api: &Imitation) -> Refusal {
    refusal(
        api,
        api.overloaded_status,
        ErrorKind::Overloaded,
        "Simulated overload.",
    )
}

fn refusal(api: &Imitation, status: u16, kind: ErrorKind, message: &str) -> Refusal {
    let (kind, code) = (api.error_labels)(kind);
    let error = ApiError {
        kind: Some(kind.to_owned()),
        code: code.map(str::to_owned),
        message: message.to_owned(),
    };
    let body = write_error(api.api, &error);
    Refusal { status, body }
}
