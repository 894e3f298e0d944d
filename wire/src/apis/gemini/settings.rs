//! Generation settings. They are translated to their usual spellings, and then nested.

use serde_json::{Value, json};

use super::config::{CONFIG, THINKING, take_config};
use super::thinking;
use crate::Params;
use crate::apis::{fields, openai};
use crate::json::{items, take_object, without_nulls};
use crate::params::{Choice, Format, Setting, asks_for_one_call};
use crate::spec::SettingRules;

const MAX_STOPS: usize = 5;

/// The usual names of the settings in `generationConfig`, and this API's. The cap comes first.
const NAMES: [(&str, &str); 9] = [
    ("max_tokens", "maxOutputTokens"),
    ("temperature", "temperature"),
    ("top_p", "topP"),
    ("top_k", "topK"),
    ("stop_sequences", "stopSequences"),
    ("seed", "seed"),
    ("presence_penalty", "presencePenalty"),
    ("frequency_penalty", "frequencyPenalty"),
    ("media_resolution", "mediaResolution"),
];

pub(super) const RULES: SettingRules = SettingRules {
    own_keys: &[
        "top_k",
        "thinking",
        "seed",
        "presence_penalty",
        "frequency_penalty",
        "safety_settings",
    ],
    foreign_fields: &[fields::CONVERSE],
    only_for_claude: &[],
    settle_thinking: thinking::settle,
    refuses,
    forces_with_budget: true,
    max_temperature: 2.0,
    verbosity_key: None,
    cap: |_, cap, _| Some(("max_tokens", cap?)),
    stop_key: "stop_sequences",
    keep_stops: |_, stops| stops.truncate(MAX_STOPS),
    effort: |effort| ("reasoning_effort", effort.clone()),
    format: |format| Some(("response_format", openai::format(format, true))),
    rewrites_schema: |_| false,
    schema_fault: |_| None,
    write_choice: |sent, choice, _| {
        let config = match choice {
            None => return,
            Some(Choice::Auto) => json!({"mode": "AUTO"}),
            Some(Choice::None) => json!({"mode": "NONE"}),
            Some(Choice::Any) => json!({"mode": "ANY"}),
            Some(Choice::Named(name)) => json!({"mode": "ANY", "allowedFunctionNames": [name]}),
        };
        sent.insert(
            "toolConfig".into(),
            json!({"functionCallingConfig": config}),
        );
    },
};

/// The API refuses every key that it does not know, and a budget for thinking beside a level.
fn refuses(key: &str, value: &Value, params: &Params) -> bool {
    match key {
        "thinking" if value["type"] == "adaptive" => false,
        "thinking" | "thinking_budget" => Setting::Effort.find(params).is_some(),
        "safety_settings" | "safetySettings" => false,
        _ if Setting::with_key(key).is_some() => asks_for_one_call(key, value),
        _ => !NAMES.iter().any(|(usual, _)| *usual == key),
    }
}

/// The body's fields for these settings. What `extra_body` gave stays where it is.
pub(super) fn nest(mut settings: Params) -> Params {
    let mut extra = take_config(&mut settings);
    let mut config = Params::new();
    for (usual, own) in NAMES {
        config.extend(
            settings
                .shift_remove(usual)
                .map(|value| (own.into(), value)),
        );
    }
    config.extend(extra.shift_remove_entry(THINKING));
    let format = settings.shift_remove("response_format").unwrap_or_default();
    if let Some(format @ (Format::AnyJson | Format::Schema { .. })) = Format::read(&format) {
        config.insert("responseMimeType".into(), "application/json".into());
        if let Format::Schema { schema, .. } = format {
            config.insert("responseJsonSchema".into(), schema.clone());
        }
    }
    // The budget depends on these, so `extra_body` may not set them.
    extra.retain(|key, _| !matches!(&**key, "candidateCount" | "maxOutputTokens"));
    config.extend(extra);
    settings.retain(|key, _| {
        !matches!(
            &**key,
            "contents" | "systemInstruction" | "system_instruction"
        )
    });
    if let Some(safety) = settings.shift_remove("safety_settings") {
        settings.insert("safetySettings".into(), safety);
    }
    settings.insert(CONFIG.into(), config.into());
    settings
}

/// A body's tools and settings, in their usual spellings.
pub(super) fn flatten(body: &Value) -> Value {
    let mut flat = body
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| !matches!(key.as_str(), "contents" | "systemInstruction" | "tools"))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    let mut config = take_object(&mut flat, CONFIG);
    for (usual, own) in NAMES {
        flat.extend(config.shift_remove(own).map(|value| (usual.into(), value)));
    }
    let format = match (
        config.shift_remove("responseJsonSchema"),
        config.shift_remove("responseMimeType"),
    ) {
        (Some(schema), _) => json!({"type": "json_schema", "schema": schema}),
        (None, Some(kind)) if kind == "application/json" => json!({"type": "json_object"}),
        _ => Value::Null,
    };
    let calling = flat.shift_remove("toolConfig").unwrap_or_default();
    let calling = &calling["functionCallingConfig"];
    let choice = match items(&calling["allowedFunctionNames"]) {
        [name] => json!({"type": "tool", "name": name}),
        _ => calling["mode"].as_str().map(str::to_lowercase).into(),
    };
    let declarations = items(&body["tools"])
        .iter()
        .flat_map(|tool| items(&tool["functionDeclarations"]));
    let tools = declarations.map(|tool| {
        without_nulls(json!({
            "name": tool["name"],
            "description": tool["description"],
            "parameters": tool.get("parametersJsonSchema").unwrap_or(&tool["parameters"]),
        }))
    });
    let read = [
        ("response_format", format),
        ("tool_choice", choice),
        ("tools", tools.collect()),
    ];
    flat.extend(config);
    flat.extend(read.map(|(key, value)| (key.into(), value)));
    flat.into()
}
