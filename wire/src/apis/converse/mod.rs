//! Amazon Bedrock's Converse. Its streams are binary, and are not asked for.

mod blocks;
mod reply;
mod request;
mod serve;
mod settings;

use super::anthropic;
use crate::spec::{ServerSide, Spec, ToolRules};

pub(super) static SPEC: Spec = Spec {
    name: "bedrock",
    path: "/model/{model}/converse",
    stream_path: None,
    headers: &[],
    tools: ToolRules {
        max_name_length: 64,
        ..anthropic::SPEC.tools
    },
    settings: settings::RULES,
    media_fix: |kind, media_type| {
        match media_type {
        None => Some("give it as a base64 data: URL"),
        Some(media_type) => blocks::format_of(kind, media_type).is_none().then_some(
            "give an image as PNG, JPEG, GIF or WebP, and a file as PDF, Word, Excel, CSV, HTML or text",
        ),
    }
    },
    write_request: request::write_request,
    read_reply: reply::read_reply,
    new_assembly: None,
    server: Some(ServerSide {
        system_key: None,
        flatten: Some(serve::flatten),
        read_messages: serve::read_messages,
        read_prompt_cache: serve::read_prompt_cache,
        write_reply: serve::write_reply,
        write_stream: serve::write_reply,
        write_error: serve::write_error,
    }),
};
