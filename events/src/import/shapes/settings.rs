//! Generation settings, under the names that replay on any API.

use reenact_wire::Params;
use serde_json::{Value, json};

use super::tools::schema;
use crate::fields::Fields;
use crate::import::value::{decoded, field, is_given, items};
use crate::settings::among_columns;

/// The objects in which APIs and frameworks keep their settings.
#[rustfmt::skip]
const GROUPS: &[&str] = &[
    "additional_model_request_fields", "config", "generation_config", "inference_config",
    "invocation_params", "model_kwargs", "options", "text_generation_config",
];
#[rustfmt::skip]
const CAPS: &[&str] = &[
    "max_tokens", "max_completion_tokens", "max_output_tokens", "max_gen_len", "max_new_tokens",
    "max_token_count", "max_tokens_to_sample", "num_predict",
];
const STOPS: &[&str] = &["stop", "stop_sequences", "stop_seqs"];
/// Keys that are read with another, or that do not change an answer.
#[rustfmt::skip]
const READ_ELSEWHERE: &[&str] = &[
    "automatic_function_calling", "candidate_count", "http_options", "keep_alive", "labels",
    "response_json_schema", "response_schema", "system_instruction", "tools",
];
/// Keys beside the messages that change an answer, and that no replay can send.
const UNSENDABLE: &[&str] = &["cached_content", "prompt_variables"];

#[derive(Default)]
pub(super) struct Settings {
    pub params: Params,
    /// The names of those that have no usual name.
    pub left_out: Vec<String>,
}

/// Whether a request's key is one that [`read`] translates, and so is not to be sent as it is.
pub(super) fn is_translated(name: &str, value: &Value) -> bool {
    let is_listed = [
        GROUPS,
        READ_ELSEWHERE,
        UNSENDABLE,
        CAPS,
        &["contents", "tool_config"],
    ];
    is_listed.iter().any(|names| names.contains(&name))
        || translate(name, value, &Value::Null).is_some()
}

pub(super) fn read(request: &Value) -> Settings {
    let mut settings = Settings::default();
    let given = request["params"]
        .as_object()
        .map(|_| request)
        .and_then(Value::as_object);
    for (name, value) in given
        .and_then(|fields| Fields(fields).params().ok())
        .unwrap_or_default()
    {
        add(&mut settings.params, name.clone(), typed(&name, &value));
    }
    settings.read_group(request, 0);
    settings
}

impl Settings {
    fn read_group(&mut self, group: &Value, depth: usize) {
        const DEEPEST: usize = 3;
        for (key, logged) in group.as_object().into_iter().flatten() {
            let name = snake_case(key);
            if !is_given(logged) || ["messages", "contents", "input", "output"].contains(&&*name) {
                continue;
            }
            let value = typed(&name, logged);
            if GROUPS.contains(&&*name) && depth < DEEPEST {
                self.read_group(&value, depth + 1);
                continue;
            }
            // A request of OpenAI's or Anthropic's keeps its own spelling.
            let is_native = depth == 0 && name == *key;
            let one = Params::from_iter([(name.clone(), value.clone())]);
            let known = || match &*name {
                "text" if value["format"].is_object() || value["verbosity"].is_string() => {
                    Some((name.clone(), value.clone()))
                }
                _ => among_columns(&one).into_iter().next(),
            };
            let translated =
                || translate(&name, &value, group).map(|(name, value)| (name.into(), value));
            let setting = match is_native && name != "tool_choice" {
                true => known().or_else(translated),
                false => translated().or_else(known),
            };
            match setting {
                Some((name, value)) => add(&mut self.params, name, value),
                None if UNSENDABLE.contains(&&*name)
                    || (depth > 0 && !READ_ELSEWHERE.contains(&&*name)) =>
                {
                    self.left_out.push(name)
                }
                None => {}
            }
        }
    }
}

/// Adds a setting, unless it is empty or is there already under any of its names.
pub(super) fn add(params: &mut Params, name: String, value: Value) {
    let names = [CAPS, STOPS]
        .into_iter()
        .find(|names| names.contains(&&*name));
    let is_set = names
        .unwrap_or_default()
        .iter()
        .any(|name| params.contains_key(*name));
    if !is_set && is_given(&value) && !is_no_limit(&name, &value) {
        params.entry(name).or_insert(value);
    }
}

pub(super) fn is_no_limit(name: &str, value: &Value) -> bool {
    let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
    CAPS.contains(&name) && number.is_some_and(|number| number < 0.0 || number.is_infinite())
}

/// Some exports write every setting as text, and tracers write what was not set as an empty value.
pub(super) fn typed(name: &str, logged: &Value) -> Value {
    let mut value = match logged.as_str() {
        Some(_) if ["guided_grammar", "guided_regex"].contains(&name) => return logged.clone(),
        Some(_) if STOPS.contains(&name) => match decoded(logged).into_owned() {
            list @ Value::Array(_) => list,
            wrapped if wrapped.get("arrayValue").is_some() => {
                (items(&wrapped["arrayValue"]["values"]).iter())
                    .map(|item| item["stringValue"].clone())
                    .collect()
            }
            _ => logged.clone(),
        },
        Some("NOT_GIVEN" | "None") => Value::Null,
        Some(text) => serde_json::from_str(text).unwrap_or_else(|_| decoded(logged).into_owned()),
        None => logged.clone(),
    };
    if let Some(fields) = value.as_object_mut().filter(|_| name == "reasoning") {
        fields.retain(|_, inner| !inner.is_null());
    }
    value
}

fn snake_case(key: &str) -> String {
    let mut name = String::with_capacity(key.len());
    for letter in key.chars() {
        if letter.is_ascii_uppercase() && name.ends_with(|last: char| last.is_ascii_lowercase()) {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

/// A setting of Gemini, Converse, Ollama or the AI SDK under its usual name. A null value means
/// that it only asks for the default.
fn translate(name: &str, value: &Value, group: &Value) -> Option<(&'static str, Value)> {
    let is_ollama = || {
        group.is_null()
            || (group["model"].is_string() && !field(group, &["messages", "prompt"]).is_null())
    };
    Some(match name {
        _ if CAPS.contains(&name) => ("max_tokens", value.clone()),
        _ if STOPS.contains(&name) => ("stop", value.clone()),
        // A cloud's filters have no usual name, and are sent only to their own API.
        "safety_settings" => ("safety_settings", value.clone()),
        "guardrail_config" => ("guardrailConfig", value.clone()),
        "tool_config" => ("tool_choice", tool_choice(value).unwrap_or_default()),
        "tool_choice" => ("tool_choice", named_tool(value.get("toolName")?)),
        "thinking_config" | "reasoning_config" => thinking(value),
        "response_mime_type" if value == "text/plain" => ("response_format", Value::Null),
        "response_mime_type" if value == "application/json" => (
            "response_format",
            json_format(field(group, &["response_json_schema", "response_schema"])),
        ),
        "response_format" if value["type"] == "json" => {
            ("response_format", json_format(&value["schema"]))
        }
        "output_config" => {
            let structure = &value.get("textFormat")?["structure"];
            (
                "response_format",
                json_format(&decoded(&structure["jsonSchema"]["schema"])),
            )
        }
        "format" if is_ollama() && (value == "json" || value["type"].is_string()) => {
            ("response_format", json_format(value))
        }
        "think" if is_ollama() => match value {
            Value::Bool(false) => ("reasoning_effort", "none".into()),
            Value::String(_) => ("reasoning_effort", value.clone()),
            _ => ("reasoning_effort", Value::Null),
        },
        _ => return None,
    })
}

fn tool_choice(config: &Value) -> Option<Value> {
    let calling = field(config, &["function_calling_config"]);
    let choice = field(config, &["tool_choice"]);
    let mode = (calling["mode"].as_str())
        .or_else(|| choice.as_object()?.keys().next().map(String::as_str))?;
    Some(
        match (
            &*mode.to_lowercase(),
            items(field(calling, &["allowed_function_names"])),
        ) {
            ("any", [only]) => named_tool(only),
            ("any", _) => "required".into(),
            ("tool", _) => named_tool(&choice["tool"]["name"]),
            ("none", _) => "none".into(),
            _ => "auto".into(),
        },
    )
}

fn named_tool(name: &Value) -> Value {
    json!({"type": "function", "function": {"name": name}})
}

fn thinking(config: &Value) -> (&'static str, Value) {
    let level = field(config, &["thinking_level", "max_reasoning_effort"]).as_str();
    if let Some(level) = level.or(config.as_str()) {
        return ("reasoning_effort", level.to_lowercase().into());
    }
    let budget = field(config, &["thinking_budget", "budget_tokens"]).as_f64();
    let thinking = match budget.map(|budget| budget as i64) {
        Some(0) => json!({"type": "disabled"}),
        Some(..0) => json!({"type": "adaptive"}),
        Some(budget) => json!({"type": "enabled", "budget_tokens": budget}),
        None if config["type"].is_string() => json!({"type": config["type"]}),
        None => Value::Null,
    };
    ("thinking", thinking)
}

fn json_format(logged: &Value) -> Value {
    match logged.is_object() {
        true => {
            json!({"type": "json_schema", "json_schema": {"name": "output", "schema": schema(logged)}})
        }
        false => json!({"type": "json_object"}),
    }
}
