//! Vertex AI, which serves Gemini and Claude in their makers' formats, at paths of its own.

use super::{anthropic, fields, gemini};
use crate::spec::{SettingRules, Spec};

/// Later versions refuse the temperatures that logs hold.
const ANTHROPIC_VERSION: &str = "vertex-2023-10-16";

pub(super) static GEMINI: Spec = Spec {
    name: "vertex-gemini",
    path: "/publishers/google/models/{model}:generateContent",
    stream_path: Some("/publishers/google/models/{model}:streamGenerateContent?alt=sse"),
    ..gemini::SPEC
};

pub(super) static ANTHROPIC: Spec = Spec {
    name: "vertex-anthropic",
    path: "/publishers/anthropic/models/{model}:rawPredict",
    stream_path: Some("/publishers/anthropic/models/{model}:streamRawPredict"),
    headers: &[],
    settings: SettingRules {
        foreign_fields: &[fields::GEMINI, fields::CONVERSE],
        refuses: |key, _, _| matches!(key, "inference_geo" | "speed"),
        ..anthropic::settings::RULES
    },
    media_fix: |kind, media_type| match media_type {
        None => Some("give it as a base64 data: URL"),
        inline => (anthropic::SPEC.media_fix)(kind, inline),
    },
    write_request: |prepared| anthropic::request::write_request(prepared, Some(ANTHROPIC_VERSION)),
    ..anthropic::SPEC
};
