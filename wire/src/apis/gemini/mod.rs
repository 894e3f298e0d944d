//! Gemini's `generateContent`.

mod config;
mod parts;
mod reply;
mod request;
mod serve;
mod settings;
mod stream;
mod thinking;

use crate::PromptCache;
use crate::spec::{ServerSide, Spec, ToolRules};
use crate::turns::is_word;

pub(super) const SPEC: Spec = Spec {
    name: "gemini",
    path: "/v1beta/models/{model}:generateContent",
    stream_path: Some("/v1beta/models/{model}:streamGenerateContent?alt=sse"),
    headers: &[],
    tools: ToolRules {
        max_count: 512,
        max_name_length: 128,
        is_valid_call_id: |id| is_word(id, 128),
        needs_schema: false,
        can_enforce: |_| false,
        max_strict: 0,
        is_forced_output_strict: false,
        strict: |_, _| None,
    },
    settings: settings::RULES,
    media_fix: |_, _| None,
    write_request: request::write_request,
    read_reply: reply::read_reply,
    new_assembly: Some(|| Box::<stream::Stream>::default()),
    server: Some(ServerSide {
        system_key: None,
        flatten: Some(settings::flatten),
        read_messages: serve::read_messages,
        read_prompt_cache: |_| PromptCache::Off,
        write_reply: serve::write_reply,
        write_stream: serve::write_stream,
        write_error: serve::write_error,
    }),
};
