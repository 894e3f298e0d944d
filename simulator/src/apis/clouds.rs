//! The errors of Gemini, Bedrock and Vertex. Their batches are not served.

use reenact_wire::Api;

use super::anthropic;
use crate::imitation::{ErrorKind, Imitation};

pub(super) const GEMINI: &Imitation = &Imitation {
    api: Api::Gemini,
    error_labels: |kind| {
        let (status, code) = match kind {
            ErrorKind::Invalid | ErrorKind::TooLong | ErrorKind::TooLarge => {
                ("INVALID_ARGUMENT", "400")
            }
            ErrorKind::NotFound | ErrorKind::UnknownModel => ("NOT_FOUND", "404"),
            ErrorKind::RateLimit => ("RESOURCE_EXHAUSTED", "429"),
            ErrorKind::Server => ("INTERNAL", "500"),
            ErrorKind::Overloaded => ("UNAVAILABLE", "503"),
        };
        (status, Some(code))
    },
    too_long: |tokens, window| {
        format!(
            "The input token count ({tokens}) exceeds the maximum number of tokens allowed ({window})."
        )
    },
    overloaded_status: 503,
    error_event: "data: ",
};

pub(super) const BEDROCK: &Imitation = &Imitation {
    api: Api::Bedrock,
    error_labels: |kind| {
        let name = match kind {
            ErrorKind::Invalid | ErrorKind::TooLong | ErrorKind::TooLarge => "ValidationException",
            ErrorKind::NotFound | ErrorKind::UnknownModel => "ResourceNotFoundException",
            ErrorKind::RateLimit => "ThrottlingException",
            ErrorKind::Server => "InternalServerException",
            ErrorKind::Overloaded => "ServiceUnavailableException",
        };
        (name, None)
    },
    too_long: |_, _| "Input is too long for requested model.".into(),
    overloaded_status: 503,
    error_event: "",
};

pub(super) const VERTEX_GEMINI: &Imitation = &Imitation {
    api: Api::VertexGemini,
    ..*GEMINI
};

pub(super) const VERTEX_ANTHROPIC: &Imitation = &Imitation {
    api: Api::VertexAnthropic,
    ..*anthropic::API
};
