//! OpenAI Responses.

mod input;
mod reasoning;
mod reply;
mod request;
mod serve;

use serde_json::json;

use super::openai;
use crate::PromptCache;
use crate::shape::field;
use crate::spec::{ServerSide, SettingRules, Spec, ToolRules};
use crate::turns::is_word;

/// The lowest `max_output_tokens` that the API accepts.
const MIN_CAP: u64 = 16;

pub(super) static SPEC: Spec = Spec {
    name: "openai-responses",
    path: "/responses",
    stream_path: None,
    headers: &[],
    tools: ToolRules {
        max_count: usize::MAX,
        max_name_length: 64,
        is_valid_call_id: |id| is_word(id, 64),
        needs_schema: true,
        can_enforce: openai::can_enforce,
        max_strict: usize::MAX,
        is_forced_output_strict: true,
        // The API takes a missing `strict` for true.
        strict: |_, enforced| Some(enforced),
    },
    settings: SettingRules {
        own_keys: &[
            "text",
            "reasoning",
            "truncation",
            "max_tool_calls",
            "access_programs",
            "image",
            "top_logprobs",
            "moderation",
            "context_management",
        ],
        foreign_fields: &[],
        only_for_claude: &[],
        settle_thinking: |_, _, _| None,
        refuses: |_, _, _| false,
        forces_with_budget: false,
        max_temperature: f64::INFINITY,
        verbosity_key: Some("text.verbosity"),
        cap: |_, cap, _| Some(("max_output_tokens", cap?.max(MIN_CAP))),
        // The API takes no stop sequences, so this key is never sent.
        stop_key: "stop",
        keep_stops: |_, stops| stops.clear(),
        effort: |effort| ("reasoning.effort", effort.clone()),
        format: |format| Some(("text.format", openai::format(format, true))),
        rewrites_schema: |_| false,
        schema_fault: |_| None,
        write_choice: |sent, choice, parallel| {
            let named = |name: &str| json!({"type": "function", "name": name});
            openai::write_choice(sent, choice, parallel, named);
        },
    },
    media_fix: |_, _| None,
    write_request: request::write_request,
    read_reply: reply::read_reply,
    new_assembly: Some(|| Box::new(reply::Stream)),
    server: Some(ServerSide {
        system_key: Some("instructions"),
        flatten: None,
        read_messages: |body| field(body, "input", input::read_input),
        read_prompt_cache: |_| PromptCache::Off,
        write_reply: serve::write_reply,
        write_stream: serve::write_stream,
        write_error: openai::write_error,
    }),
};
