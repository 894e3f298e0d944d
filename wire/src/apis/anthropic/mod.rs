//! Anthropic Messages.

pub(crate) mod blocks;
mod reply;
pub(super) mod request;
mod schema;
mod serve;
pub(super) mod settings;
mod stream;

use crate::MediaKind;
use crate::log::read_with_reasoning;
use crate::shape::field;
use crate::spec::{ServerSide, Spec, ToolRules};
use crate::turns::is_word;

/// The `anthropic-version` header. Later versions refuse the temperatures that logs hold.
pub const ANTHROPIC_VERSION: &str = "2023-06-01";

pub(super) const SPEC: Spec = Spec {
    name: "anthropic",
    path: "/v1/messages",
    stream_path: None,
    headers: &[("anthropic-version", ANTHROPIC_VERSION)],
    tools: ToolRules {
        max_count: usize::MAX,
        max_name_length: 128,
        is_valid_call_id: |id| is_word(id, 64),
        needs_schema: true,
        can_enforce: |own| schema::rewrite(own) == *own && schema::fault(own).is_none(),
        max_strict: 20,
        // Older Claude models refuse `strict`. Those that cannot be forced are new, and need it.
        is_forced_output_strict: false,
        strict: |_, enforced| enforced.then_some(true),
    },
    settings: settings::RULES,
    media_fix: |kind, media_type| match (kind, media_type?) {
        (MediaKind::File, "application/pdf") => None,
        (MediaKind::File, _) => Some("give it as a PDF or as text"),
        (MediaKind::Image, "image/jpeg" | "image/png" | "image/gif" | "image/webp") => None,
        (MediaKind::Image, _) => Some("give it as image/jpeg, image/png, image/gif or image/webp"),
    },
    write_request: |prepared| request::write_request(prepared, None),
    read_reply: reply::read_reply,
    new_assembly: Some(|| Box::<stream::Stream>::default()),
    server: Some(ServerSide {
        system_key: Some("system"),
        flatten: None,
        read_messages: |body| field(body, "messages", read_with_reasoning),
        read_prompt_cache: serve::read_prompt_cache,
        write_reply: serve::write_reply,
        write_stream: serve::write_stream,
        write_error: serve::write_error,
    }),
};
