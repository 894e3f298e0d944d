//! Finds the generation setting that a server's error is about.

const SETTINGS: &[&str] = &[
    "budget_tokens",
    "chat_template_kwargs",
    "frequency_penalty",
    "json_schema",
    "logit_bias",
    "logprobs",
    "max_completion_tokens",
    "max_output_tokens",
    "max_tokens",
    "min_p",
    "output_config",
    "parallel_tool_calls",
    "presence_penalty",
    "reasoning_effort",
    "repetition_penalty",
    "response_format",
    "service_tier",
    "stop_sequences",
    "stream_options",
    "temperature",
    "tool_choice",
    "top_k",
    "top_logprobs",
    "top_p",
];

/// Settings that are also plain words, and so count only when written as names.
const WORDLIKE_SETTINGS: &[&str] = &[
    "effort",
    "reasoning",
    "seed",
    "stop",
    "store",
    "stream",
    "thinking",
    "verbosity",
];

/// What Gemini and Bedrock call a setting, in lower case, and its usual name.
const OTHER_NAMES: &[(&str, &str)] = &[
    ("maxoutputtokens", "max_tokens"),
    ("maxtokens", "max_tokens"),
    ("maximum tokens you requested", "max_tokens"),
    ("outputconfig", "output_config"),
    ("response mime type", "response_format"),
    ("response_json_schema", "response_format"),
    ("stopsequences", "stop_sequences"),
    ("thinking budget", "thinking"),
    ("thinking level", "reasoning_effort"),
    ("thinking_budget", "thinking"),
    ("thinking_level", "reasoning_effort"),
    ("toolchoice", "tool_choice"),
    ("topk", "top_k"),
    ("topp", "top_p"),
];

const QUOTES: [char; 5] = ['"', '\'', '`', '[', ']'];

/// The first known setting that an error's message names.
pub(crate) fn named_setting(message: &str) -> Option<&'static str> {
    let message = message.to_ascii_lowercase();
    let place = |name: &str, is_wordlike: bool| {
        let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
        let mut places = message.match_indices(name).map(|(at, _)| at);
        places.find(|&at| {
            let (before, after) = (&message[..at], &message[at + name.len()..]);
            match is_wordlike {
                // As in `"thinking.type"` or `seed: …`.
                true => {
                    (before.is_empty() || before.ends_with(QUOTES))
                        && (after.is_empty()
                            || after.starts_with(QUOTES)
                            || after.starts_with(['.', ':']))
                }
                false => !before.ends_with(is_letter) && !after.starts_with(is_letter),
            }
        })
    };
    let names = (SETTINGS.iter().map(|name| (name, false)))
        .chain(WORDLIKE_SETTINGS.iter().map(|name| (name, true)));
    let named = names.filter_map(|(name, is_wordlike)| Some((place(name, is_wordlike)?, *name)));
    let others =
        (OTHER_NAMES.iter()).filter_map(|(name, usual)| Some((place(name, false)?, *usual)));
    named.chain(others).min().map(|(_, name)| name)
}
