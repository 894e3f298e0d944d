//! OpenAI Chat Completions, and the servers that copy it.

pub(crate) mod reasoning;
mod reply;
mod request;
mod serve;
mod stream;

use serde_json::json;

use super::openai;
use crate::log::read_with_reasoning;
use crate::shape::field;
use crate::spec::{ServerSide, SettingRules, Spec, ToolRules};
use crate::{MediaKind, PromptCache, TokenCap};

/// The most stop sequences that OpenAI accepts.
const MAX_STOPS: usize = 4;

pub(super) static SPEC: Spec = Spec {
    name: "openai-chat",
    path: "/chat/completions",
    stream_path: None,
    headers: &[],
    tools: ToolRules {
        max_count: 128,
        max_name_length: 64,
        is_valid_call_id: |id| (1..=40).contains(&id.len()),
        needs_schema: false,
        can_enforce: openai::can_enforce,
        max_strict: usize::MAX,
        is_forced_output_strict: true,
        strict: |logged, enforced| logged.map(|_| enforced),
    },
    settings: SettingRules {
        own_keys: &[
            "frequency_penalty",
            "presence_penalty",
            "logit_bias",
            "logprobs",
            "seed",
            "audio",
            "modalities",
            "prediction",
            "web_search_options",
            "top_logprobs",
            "moderation",
        ],
        foreign_fields: &[],
        only_for_claude: &[],
        settle_thinking: |_, _, _| None,
        refuses: |_, _, _| false,
        forces_with_budget: false,
        max_temperature: f64::INFINITY,
        verbosity_key: Some("verbosity"),
        cap: |dialect, cap, _| match dialect.token_cap {
            TokenCap::MaxTokens => Some(("max_tokens", cap?)),
            TokenCap::MaxCompletionTokens => Some(("max_completion_tokens", cap?)),
        },
        stop_key: "stop",
        keep_stops: |logged_key, stops| {
            // A server that logged a longer list under this API's own key accepts it.
            if logged_key != "stop" {
                stops.truncate(MAX_STOPS);
            }
        },
        effort: |effort| ("reasoning_effort", effort.clone()),
        format: |format| Some(("response_format", openai::format(format, false))),
        rewrites_schema: |_| false,
        schema_fault: |_| None,
        write_choice: |sent, choice, parallel| {
            let named = |name: &str| json!({"type": "function", "function": {"name": name}});
            openai::write_choice(sent, choice, parallel, named);
        },
    },
    media_fix: |kind, media_type| {
        (kind == MediaKind::File && media_type.is_none()).then_some("give it as a base64 data: URL")
    },
    write_request: request::write_request,
    read_reply: reply::read_reply,
    new_assembly: Some(|| Box::<stream::Stream>::default()),
    server: Some(ServerSide {
        system_key: None,
        flatten: None,
        read_messages: |body| field(body, "messages", read_with_reasoning),
        read_prompt_cache: |_| PromptCache::Off,
        write_reply: serve::write_reply,
        write_stream: serve::write_stream,
        write_error: openai::write_error,
    }),
};
