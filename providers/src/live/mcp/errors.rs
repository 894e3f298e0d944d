//! Classifies the MCP library's errors by what a run should do about them.

use std::time::Duration;

use rmcp::{
    ServiceError,
    service::ClientInitializeError,
    transport::{DynamicTransportError, streamable_http_client::StreamableHttpError},
};

use crate::{
    Scope,
    connect::root_cause,
    live::{LiveCause, LiveFailure},
};

/// No call can succeed without a session, so whatever keeps one from opening stops the run.
pub(super) fn at_start(mut failure: LiveFailure) -> LiveFailure {
    failure.cause = match failure.cause {
        LiveCause::Unusable => LiveCause::WrongAddress,
        cause if cause.scope() == Scope::Trial => LiveCause::Gone,
        cause => cause,
    };
    // Nothing that was logged has been sent, so the server's words may be shown.
    failure.detail = failure.detail.with_words().into();
    failure.unsent()
}

pub(super) fn of_handshake(error: &ClientInitializeError) -> LiveFailure {
    match error {
        ClientInitializeError::TransportError { error, .. } => of_transport(error),
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => of_handshake(fallback),
        ClientInitializeError::ConnectionClosed(_) => closed(),
        other => LiveFailure::new(LiveCause::Unusable, other.to_string()),
    }
}

pub(super) fn of_request(error: &ServiceError) -> LiveFailure {
    match error {
        ServiceError::TransportSend(error) => of_transport(error),
        ServiceError::TransportClosed => closed(),
        ServiceError::ResponseTooLarge { .. } => LiveFailure::too_large(),
        ServiceError::UnexpectedResponse | ServiceError::ResponseDecode { .. } => {
            LiveFailure::new(LiveCause::Unusable, error.to_string())
        }
        other => LiveFailure::new(LiveCause::ServerError, "an MCP error")
            .with_server_words(&other.to_string()),
    }
}

fn closed() -> LiveFailure {
    LiveFailure::new(LiveCause::Gone, "the server closed the connection")
}

fn of_transport(error: &DynamicTransportError) -> LiveFailure {
    use StreamableHttpError as Http;
    // The only other transport is a pipe, which fails when its program has exited.
    let Some(error) = error.error.downcast_ref::<Http<reqwest::Error>>() else {
        return closed();
    };
    match error {
        Http::Client(error) => LiveFailure::of_connection(error),
        Http::AuthRequired(_) => LiveFailure::of_status(401, "", None),
        Http::InsufficientScope(_) => LiveFailure::of_status(403, "", None),
        Http::HttpStatus(error) => {
            let seconds = error
                .retry_after
                .as_ref()
                .and_then(|delay| delay.parse().ok());
            LiveFailure::of_status(error.status, "", seconds.map(Duration::from_secs))
        }
        Http::UnexpectedServerResponse(words) => match status_in(words) {
            Some((status, words)) => LiveFailure::of_status(status, words, None),
            None => LiveFailure::new(LiveCause::Unusable, &**words),
        },
        Http::ResponseBodyTooLarge { .. } => LiveFailure::too_large(),
        Http::UnexpectedContentType(_) => LiveFailure::new(LiveCause::Unusable, error.to_string()),
        Http::TransportChannelClosed => closed(),
        other => LiveFailure::new(LiveCause::ServerError, root_cause(other)),
    }
}

/// The library gives most statuses only as text, such as "HTTP 401 Unauthorized: no key".
fn status_in(words: &str) -> Option<(u16, &str)> {
    let (status, rest) = words.strip_prefix("HTTP ")?.split_once(' ')?;
    Some((status.parse().ok()?, rest.trim_end_matches([':', ' '])))
}
