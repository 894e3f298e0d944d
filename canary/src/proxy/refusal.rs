//! The proxy's own replies.

use bytes::Bytes;
use http_body_util::{Either, Full};
use hyper::header::{ALLOW, CONTENT_TYPE, HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE};
use hyper::{Response, StatusCode};
use reenact_wire::{Api, ApiError, write_error};

use crate::apis;
use crate::folder::feedback::FeedbackError;

/// A reply that the proxy writes itself. `Relayed` is the body type of an upstream's reply.
type OwnReply<Relayed> = Response<Either<Relayed, Full<Bytes>>>;

pub const JSON: &str = "application/json";

pub fn own_reply<Relayed>(content_type: &'static str, body: impl Into<Bytes>) -> OwnReply<Relayed> {
    let mut reply = Response::new(Either::Right(Full::new(body.into())));
    let content_type = HeaderValue::from_static(content_type);
    reply.headers_mut().insert(CONTENT_TYPE, content_type);
    reply
}

/// Why the proxy answers with an error of its own.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("a request must name a plain path: no other host, and no `..`")]
    Target,
    #[error("the request's body broke off")]
    BrokenBody,
    #[error("{0}")]
    Feedback(FeedbackError),
    #[error("the token is missing or wrong; send it in the header x-reenact-token")]
    Token,
    #[error(
        "with no token, it serves only programs that call it at localhost, and no web page; \
         set `token_env` in its file, and send the token in x-reenact-token"
    )]
    Browser,
    #[error("this route takes only {0}")]
    Method(&'static str),
    #[error("the request's body stopped coming")]
    SlowBody,
    #[error("feedback may take {0} bytes at most; send only `id` and `corrected`")]
    LongFeedback(usize),
    #[error("cannot reach the upstream: {0}")]
    Unreachable(String),
    #[error("cannot keep the flag: {0}; send it again later")]
    FlagNotSaved(String),
    #[error("the upstream was silent for longer than its `timeout_s`")]
    Silent,
    #[error(
        "its upstream leads back to itself; set the provider's `base_url` in the canary's file \
         to the real upstream"
    )]
    Loop,
}

impl Refusal {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::Feedback(FeedbackError::UnknownId) => StatusCode::NOT_FOUND,
            Self::Target | Self::BrokenBody | Self::Feedback(_) => StatusCode::BAD_REQUEST,
            Self::Token => StatusCode::UNAUTHORIZED,
            Self::Browser => StatusCode::FORBIDDEN,
            Self::Method(_) => StatusCode::METHOD_NOT_ALLOWED,
            Self::SlowBody => StatusCode::REQUEST_TIMEOUT,
            Self::LongFeedback(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Unreachable(_) => StatusCode::BAD_GATEWAY,
            Self::FlagNotSaved(_) => StatusCode::SERVICE_UNAVAILABLE,
            Self::Silent => StatusCode::GATEWAY_TIMEOUT,
            Self::Loop => StatusCode::LOOP_DETECTED,
        }
    }

    /// The error as `api` would write it.
    pub fn reply<Relayed>(&self, api: Api) -> OwnReply<Relayed> {
        let status = self.status();
        let error = ApiError {
            kind: apis::error_kind(api, status.as_u16()).map(Into::into),
            code: None,
            message: format!("reenact canary: {self}"),
        };
        let mut reply = own_reply(JSON, write_error(api, &error));
        *reply.status_mut() = status;
        let advice = match self {
            Self::FlagNotSaved(_) => Some((RETRY_AFTER, "1")),
            Self::Method(allowed) => Some((ALLOW, *allowed)),
            Self::Token => Some((WWW_AUTHENTICATE, "Bearer")),
            _ => None,
        };
        (reply.headers_mut())
            .extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        reply
    }
}
