//! Separates a request's generation settings from the other things that a log keeps.
//!
//! If a line mixes the request with the log's own columns, only the settings named here are taken.
//! If the request is logged separately, every key that does not look like such a column is taken.

use reenact_wire::{Params, is_envelope};
use serde_json::{Map, Value};

#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    // Those of the hosted APIs.
    "frequency_penalty", "function_call", "logit_bias", "max_completion_tokens", "max_output_tokens",
    "max_tokens", "output_config", "parallel_tool_calls", "presence_penalty", "reasoning_effort",
    "response_format", "seed", "stop", "stop_sequences", "temperature", "tool_choice", "top_k",
    "top_p", "verbosity",
    // Those of vLLM, SGLang, llama.cpp, OpenRouter and the like.
    "add_generation_prompt", "add_special_tokens", "allowed_token_ids", "bad_words",
    "chat_template_kwargs", "continue_final_message", "dry_allowed_length", "dry_base",
    "dry_multiplier", "dynatemp_exponent", "dynatemp_range", "enable_thinking", "extra_body",
    "guided_choice", "guided_decoding_backend", "guided_grammar", "guided_json", "guided_regex",
    "guided_whitespace_pattern", "ignore_eos", "include_stop_str_in_output", "length_penalty",
    "min_p", "min_tokens", "mirostat", "mirostat_eta", "mirostat_tau", "mm_processor_kwargs",
    "random_seed", "reasoning_format", "repeat_last_n", "repeat_penalty", "repetition_penalty",
    "safe_prompt", "separate_reasoning", "skip_special_tokens", "stop_token_ids",
    "structured_outputs", "thinking_budget", "top_a", "top_n_sigma", "truncate_prompt_tokens",
    "typical_p", "use_beam_search", "xtc_probability", "xtc_threshold",
];

/// What OpenRouter's `provider` holds. A log's own column of that name says who served the call.
#[rustfmt::skip]
const ROUTING: &[&str] = &[
    "allow_fallbacks", "data_collection", "ignore", "max_price", "only", "order", "quantizations",
    "require_parameters", "sort", "zdr",
];

/// Keys for the prompt, for results that a logger adds, and for tools that the provider runs.
#[rustfmt::skip]
const NOT_SETTINGS: &[&str] = &[
    "answer", "completion", "context", "instructions", "output", "params", "prompt", "query",
    "question", "response", "system", "usage",
    "connectors", "data_sources", "enable_search", "mcp_servers", "plugins", "search_parameters",
    "skills", "web_search_options",
];

/// A key with one of these words describes the caller or the call, or holds a secret.
#[rustfmt::skip]
const COLUMN_WORDS: &[&str] = &[
    "account", "agent", "api", "apikey", "app", "at", "attempt", "auth", "authorization", "cookie",
    "cost", "created", "credentials", "customer", "date", "duration", "elapsed", "email",
    "endpoint", "env", "environment", "error", "header", "headers", "host", "id", "ids", "ip", "key",
    "labels", "langfuse", "latency", "litellm", "meta", "metadata", "method", "ms", "name", "org",
    "organization", "password", "path", "phone", "price", "project", "region", "retries", "secret",
    "session", "span", "status", "tags", "team", "tenant", "time", "timestamp", "token", "trace",
    "ts", "url", "usd", "user", "userid", "username", "uuid", "version",
];

/// The settings among a log's own columns.
pub(crate) fn among_columns(line: &Map<String, Value>) -> Params {
    select(line, is_known)
}

/// The settings of a request that is logged apart from the log's own columns.
pub(crate) fn of_request(body: &Map<String, Value>) -> Params {
    select(body, |key, value| {
        is_known(key, value) || may_be_setting(key)
    })
}

fn select(fields: &Map<String, Value>, is_wanted: fn(&str, &Value) -> bool) -> Params {
    let setting = |(key, value): (&String, &Value)| match (key.as_str(), value) {
        ("extra_body", Value::Object(extra)) => {
            let extra = Some(of_request(extra)).filter(|settings| !settings.is_empty())?;
            Some((key.clone(), extra.into()))
        }
        _ => Some((key.clone(), value.clone())),
    };
    (fields.iter())
        .filter(|(key, value)| !value.is_null() && is_wanted(key, value))
        .filter_map(setting)
        .collect()
}

fn is_known(key: &str, value: &Value) -> bool {
    match key {
        // As text, these are the model's logged thinking.
        "reasoning" | "thinking" => value.is_object(),
        "provider" => ROUTING.iter().any(|name| value.get(name).is_some()),
        _ => SETTINGS.contains(&key),
    }
}

fn may_be_setting(key: &str) -> bool {
    // The APIs spell every setting in snake case, so `userId` and `X-Trace` are the application's.
    let is_snake_case = key.starts_with(|letter: char| letter.is_ascii_lowercase())
        && key
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
    is_snake_case
        && !is_envelope(key)
        && !NOT_SETTINGS.contains(&key)
        && !["reasoning", "thinking", "provider"].contains(&key)
        && !key.split('_').any(|word| COLUMN_WORDS.contains(&word))
}
