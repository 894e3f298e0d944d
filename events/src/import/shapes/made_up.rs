//! Settings that are in a log although the caller never sent them. A server's own defaults may
//! differ from these, and some models refuse them.

use serde_json::{Value, json};

use super::settings::{is_no_limit, typed};

/// What Langfuse's OpenAI wrapper and OpenLIT log for each of these that the caller did not set.
const DEFAULTS: [(&str, f64); 4] = [
    ("temperature", 1.0),
    ("top_p", 1.0),
    ("frequency_penalty", 0.0),
    ("presence_penalty", 0.0),
];

/// The settings that a tracer logged, less those that it or the server filled in.
pub(super) fn as_sent(logged: &Value) -> Value {
    let is_filled_in = DEFAULTS.iter().all(|(name, _)| logged.get(name).is_some());
    // A reply of the Responses API repeats every setting, and some tracers log that.
    let is_repeated = logged["id"]
        .as_str()
        .is_some_and(|id| id.starts_with("resp_"))
        || logged["object"] == "response";
    let is_made_up = |name: &str, value: &Value| match name {
        "tool_choice" => is_repeated && value == "auto",
        "parallel_tool_calls" => is_repeated && value == true,
        "text" => {
            is_repeated
                && value["format"] == json!({"type": "text"})
                && (value["verbosity"].is_null() || value["verbosity"] == "medium")
        }
        _ => {
            let is_default = value
                .as_f64()
                .is_some_and(|number| DEFAULTS.contains(&(name, number)));
            is_no_limit(name, value) || (is_default && (is_filled_in || is_repeated))
        }
    };
    let mut sent = logged.clone();
    if let Some(settings) = sent.as_object_mut() {
        settings.retain(|name, value| !is_made_up(name, &typed(name, value)));
    }
    sent
}
