//! Generation settings. They are translated as for Anthropic, and then nested.

use serde_json::{Value, json};

use crate::apis::anthropic::settings::RULES as ANTHROPIC;
use crate::apis::fields;
use crate::json::{take_object, without_nulls};
use crate::params::{Choice, asks_for_one_call};
use crate::spec::SettingRules;
use crate::{Family, Params};

pub(super) const INFERENCE: &str = "inferenceConfig";
pub(super) const MODELS_OWN: &str = "additionalModelRequestFields";

/// The usual names of the settings in `inferenceConfig`, and this API's. The cap comes first.
pub(super) const NAMES: [(&str, &str); 4] = [
    ("max_tokens", "maxTokens"),
    ("temperature", "temperature"),
    ("top_p", "topP"),
    ("stop_sequences", "stopSequences"),
];

/// The other fields of a request. Any other setting is the model's own.
const FIELDS: [&str; 6] = [
    "additionalModelResponseFieldPaths",
    "guardrailConfig",
    "performanceConfig",
    "projectIdentifier",
    "requestMetadata",
    "serviceTier",
];

pub(super) const RULES: SettingRules = SettingRules {
    own_keys: &["top_k", "thinking", "guardrailConfig"],
    foreign_fields: &[fields::GEMINI],
    only_for_claude: &[
        "thinking",
        "reasoning_effort",
        "reasoning.effort",
        "output_config.effort",
    ],
    refuses: |key, value, _| asks_for_one_call(key, value),
    cap: |dialect, cap, budget| match dialect.family {
        Family::Claude => (ANTHROPIC.cap)(dialect, cap, budget),
        _ => Some(("max_tokens", cap?)),
    },
    write_choice: |sent, choice, _| {
        let value = match choice {
            // This is the default, and some models refuse any choice.
            None | Some(Choice::Auto) => return,
            Some(Choice::None) => json!("none"),
            Some(Choice::Any) => json!({"any": {}}),
            Some(Choice::Named(name)) => json!({"tool": {"name": name}}),
        };
        sent.insert("tool_choice".into(), value);
    },
    ..ANTHROPIC
};

/// The body's fields for these settings, which no longer hold the choice of tool.
pub(super) fn nest(mut settings: Params) -> Params {
    let mut inference = Params::new();
    for (usual, own) in NAMES {
        inference.extend(
            settings
                .shift_remove(usual)
                .map(|value| (own.into(), value)),
        );
    }
    // The budget depends on the cap, so `extra_body` may not set it.
    let extra = take_object(&mut settings, INFERENCE).into_iter();
    inference.extend(extra.filter(|(key, _)| key != "maxTokens"));
    let mut body = Params::from_iter([(INFERENCE.to_owned(), inference.into())]);
    for key in FIELDS {
        body.extend(settings.shift_remove_entry(key));
    }
    let usual = Value::from(take_object(&mut settings, "output_config"));
    let format = usual["format"].get("schema").map(|schema| {
        let schema = json!({"name": "output", "schema": schema.to_string()});
        json!({"type": "json_schema", "structure": {"jsonSchema": schema}})
    });
    let mut output = without_nulls(json!({"effort": usual["effort"], "textFormat": format}));
    for (key, value) in take_object(&mut settings, "outputConfig") {
        output[key] = value;
    }
    if output != json!({}) {
        body.insert("outputConfig".into(), output);
    }
    let given = take_object(&mut settings, MODELS_OWN);
    settings.extend(given);
    if !settings.is_empty() {
        body.insert(MODELS_OWN.into(), settings.into());
    }
    body
}
