//! What the canary knows about each API. No other file names a case of [`Api`].
//!
//! An incumbent must be on an API in `RECORDED`. A shadow's candidate may be on any.

use reenact_wire::{Api, Dialect, Params, output_cap};

/// The APIs whose requests `record` can read.
pub const RECORDED: [Api; 3] = [Api::Anthropic, Api::OpenAiChat, Api::OpenAiResponses];

/// Whether the provider stores replies, so that a later call can name one in place of its history.
pub fn stores_responses(api: Api) -> bool {
    api == Api::OpenAiResponses
}

/// Whether the model continues a last assistant message from the letter at which it stops.
pub fn continues_prefill(api: Api) -> bool {
    api == Api::Anthropic
}

/// The key of a request that holds a system prompt apart from the messages, if the API has one.
pub fn system_key(api: Api) -> Option<&'static str> {
    match api {
        Api::Anthropic => Some("system"),
        Api::OpenAiResponses => Some("instructions"),
        _ => None,
    }
}

/// The key of a request that holds its messages.
pub fn messages_key(api: Api) -> &'static str {
    match api {
        Api::OpenAiResponses => "input",
        _ => "messages",
    }
}

/// The error type that the API gives with an HTTP status.
pub fn error_kind(api: Api, status: u16) -> Option<&'static str> {
    match (status, api) {
        (401, _) => Some("authentication_error"),
        (403, _) => Some("permission_error"),
        (404, _) => Some("not_found_error"),
        (413, Api::Anthropic) => Some("request_too_large"),
        (..500, _) => Some("invalid_request_error"),
        _ => None,
    }
}

/// Whether these settings limit the reply's length. The API chosen here adds no default limit.
pub fn sets_output_cap(params: &Params) -> bool {
    output_cap(params, &Dialect::new(Api::OpenAiChat)).is_some()
}
