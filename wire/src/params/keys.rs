//! What each key means, and which APIs take it. A nested key is written `outer.inner`.

use serde_json::{Map, Value};

use crate::{Api, Params};

/// A setting that the APIs spell differently.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Setting {
    Cap,
    Stop,
    Choice,
    Parallel,
    Format,
    Effort,
    Verbosity,
}

impl Setting {
    pub(super) const ALL: [Self; 7] = [
        Self::Cap,
        Self::Stop,
        Self::Choice,
        Self::Parallel,
        Self::Format,
        Self::Effort,
        Self::Verbosity,
    ];

    /// Its keys. Where a log has several, the first wins.
    pub(super) fn spellings(self) -> &'static [&'static str] {
        match self {
            Self::Cap => &["max_completion_tokens", "max_output_tokens", "max_tokens"],
            Self::Stop => &["stop", "stop_sequences"],
            Self::Choice => &["tool_choice", "function_call"],
            Self::Parallel => &["parallel_tool_calls", ONE_CALL],
            Self::Format => &[
                "response_format",
                "text.format",
                "output_config.format",
                "output_format",
            ],
            Self::Effort => &[
                "reasoning_effort",
                "reasoning.effort",
                "output_config.effort",
            ],
            Self::Verbosity => &["verbosity", "text.verbosity"],
        }
    }

    pub(crate) fn with_key(key: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|setting| setting.spellings().contains(&key))
    }

    /// The key that sets it in `params`, and its value.
    pub(crate) fn find(self, params: &Params) -> Option<(&'static str, &Value)> {
        let found = |key: &&'static str| Some((*key, get(params, key)?));
        self.spellings().iter().find_map(found)
    }

    /// Removes it under every spelling.
    pub(crate) fn remove(self, params: &mut Params) {
        for key in self.spellings() {
            remove(params, key);
        }
    }
}

/// Anthropic's way to turn parallel calls off.
pub(crate) const ONE_CALL: &str = "tool_choice.disable_parallel_tool_use";

/// Settings for one server, sent as they are. The official SDKs have the same option.
pub(super) const EXTRA_BODY: &str = "extra_body";

/// Keys that only group other settings.
pub(super) const GROUPS: [&str; 4] = ["text", "reasoning", "output_config", EXTRA_BODY];

/// Keys about delivery, storage, billing or the caller, and options of client libraries.
const TRANSPORT: &[&str] = &[
    "anthropic_beta",
    "anthropic_version",
    "api_base",
    "api_key",
    "api_version",
    "background",
    "background_options",
    "base_url",
    "betas",
    "cache_control",
    "container",
    "conversation",
    "diagnostics",
    "extra_headers",
    "extra_query",
    "headers",
    "include",
    "max_retries",
    "metadata",
    "n",
    "previous_response_id",
    "prompt_cache_key",
    "prompt_cache_options",
    "prompt_cache_retention",
    "safety_identifier",
    "service_tier",
    "storage_routing",
    "store",
    "stream",
    "stream_options",
    "timeout",
    "user",
    "user_profile_id",
    "workspace_id",
];

/// Whether a key is only about delivery, or repeats what a [`Request`](crate::Request) holds in its
/// own fields.
pub fn is_envelope(key: &str) -> bool {
    matches!(key, "model" | "messages" | "input" | "tools" | "functions")
        || TRANSPORT.contains(&key)
}

/// Whether a key would replace the prompt.
pub(super) fn is_prompt(key: &str) -> bool {
    matches!(key, "system" | "instructions" | "prompt")
}

/// Whether `api` takes a key that has one spelling. An unknown key may be any server's.
pub(super) fn belongs_to(key: &str, api: Api) -> bool {
    let outer = key.split('.').next().unwrap_or(key);
    let lists_key = |api: Api| api.spec().settings.own_keys.contains(&outer);
    lists_key(api) || !Api::ALL.into_iter().any(lists_key)
}

/// Settings are few, so comparing each name is quicker than hashing the key.
pub(super) fn get<'a>(params: &'a Params, key: &str) -> Option<&'a Value> {
    let value = params
        .iter()
        .find_map(|(name, value)| match key.strip_prefix(name.as_str())? {
            // A dot always means nesting, so a setting with one in its own name is not a match.
            "" => (!key.contains('.')).then_some(value),
            rest => value.get(rest.strip_prefix('.')?),
        });
    value.filter(|value| !value.is_null())
}

pub(crate) fn set(params: &mut Params, key: &str, value: Value) {
    match key.split_once('.') {
        Some((outer, inner)) => set_within(params, outer, inner, value),
        None => drop(params.insert(key.into(), value)),
    }
}

pub(super) fn set_within(params: &mut Params, outer: &str, inner: &str, value: Value) {
    let group = params.entry(outer).or_insert(Value::Null);
    if !group.is_object() {
        *group = Value::Object(Map::new());
    }
    group[inner] = value;
}

pub(super) fn remove(params: &mut Params, key: &str) {
    match key.split_once('.') {
        Some((outer, inner)) => remove_within(params, outer, inner),
        None => drop(params.shift_remove(key)),
    }
}

pub(super) fn remove_within(params: &mut Params, outer: &str, inner: &str) {
    if let Some(Value::Object(group)) = params.get_mut(outer) {
        group.shift_remove(inner);
        if group.is_empty() {
            params.shift_remove(outer);
        }
    }
}

/// The cap on output tokens that the settings themselves hold.
pub fn stated_cap(params: &Params) -> Option<u64> {
    whole_number(Setting::Cap.find(params)?.1)
}

/// A count above zero, which logs also write as `1024.0` or `"1024"`.
pub(crate) fn whole_number(value: &Value) -> Option<u64> {
    let number = value.as_f64().or_else(|| value.as_str()?.parse().ok())?;
    (number >= 1.0 && number.fract() == 0.0).then_some(number as u64)
}
