//! Turns a call for the incumbent into one for the candidate, leaving the other bytes as they are.

use std::collections::BTreeMap;
use std::ops::Range;

use reenact_wire::{Dialect, Hints, Params, Request, Tool, merge_params, write_request};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::apis;

/// The keys that are not settings. They make up nearly all of a body, and are never parsed here.
const PROMPT: [&str; 6] = [
    "model",
    "messages",
    "input",
    "tools",
    "system",
    "instructions",
];

/// `body` with `model` in place of the value at `model_at`, or else as its first key.
pub fn with_model(body: &[u8], model_at: Option<Range<usize>>, model: &str) -> Vec<u8> {
    let model = Value::from(model).to_string();
    match (model_at, body.trim_ascii_start().strip_prefix(b"{")) {
        (Some(at), _) => [&body[..at.start], model.as_bytes(), &body[at.end..]].concat(),
        (None, Some(rest)) => [br#"{"model":"#, model.as_bytes(), b",", rest].concat(),
        (None, None) => body.to_vec(),
    }
}

/// `body` with `overrides` applied as a replay would apply them, or `None` if that changes nothing.
/// A null removes a setting.
pub fn with_settings(body: &[u8], overrides: &Params, dialect: &Dialect) -> Option<Vec<u8>> {
    if overrides.is_empty() {
        return None;
    }
    let fields: BTreeMap<String, &RawValue> = serde_json::from_slice(body).ok()?;
    let settings: Params = (fields.iter())
        .filter(|(key, _)| !PROMPT.contains(&key.as_str()))
        .filter_map(|(key, raw)| Some((key.clone(), serde_json::from_str(raw.get()).ok()?)))
        .collect();
    let overrides = respell(overrides, dialect, fields.contains_key("tools"))?;
    let merged = merge_params(&settings, &overrides);
    if merged == settings {
        return None;
    }
    let mut kept: Vec<_> = (fields.iter())
        .filter(|(key, _)| merged.get(*key) == settings.get(*key))
        .collect();
    // Each value is a slice of `body`, so this is the caller's order.
    kept.sort_by_key(|(_, raw)| raw.get().as_ptr());
    let field = |key: &str, value: &str| format!("{}:{value}", Value::from(key));
    let changed = (merged.iter())
        .filter(|(key, value)| settings.get(*key) != Some(value))
        .map(|(key, value)| field(key, &value.to_string()));
    let kept = kept.into_iter().map(|(key, raw)| field(key, raw.get()));
    let all: Vec<_> = kept.chain(changed).collect();
    Some(format!("{{{}}}", all.join(",")).into_bytes())
}

/// The overrides as the dialect spells them, found by writing a request that holds nothing else.
fn respell(overrides: &Params, dialect: &Dialect, has_tools: bool) -> Option<Params> {
    let any_tool = Tool {
        name: "any".into(),
        description: None,
        parameters: None,
        strict: None,
    };
    let request = Request {
        params: overrides.clone(),
        tools: Vec::from_iter(has_tools.then_some(any_tool)),
        ..Request::default()
    };
    let written = write_request(&request, dialect, Hints::default());
    let mut spelt: Params = serde_json::from_slice(&written).ok()?;
    // Writing adds defaults for these keys, which must not replace the caller's values.
    let sets_cap = apis::sets_output_cap(overrides);
    spelt.retain(|key, _| match key.as_str() {
        "max_tokens" => sets_cap,
        "store" => false,
        key => !PROMPT.contains(&key),
    });
    let removals = overrides.iter().filter(|(_, value)| value.is_null());
    spelt.extend(removals.map(|(key, _)| (key.clone(), Value::Null)));
    Some(spelt)
}

#[cfg(test)]
mod tests {
    use reenact_wire::Api;
    use serde_json::json;

    use super::*;

    fn apply(api: Api, body: &str, overrides: Value) -> Option<String> {
        let overrides = overrides.as_object().unwrap();
        let applied = with_settings(body.as_bytes(), overrides, &Dialect::new(api));
        applied.map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn settings_change_and_the_rest_keeps_its_bytes_and_order() {
        let body = r#"{"top_p": 0.50, "temperature":1, "messages":[ "\u00e9" ],"max_tokens":9}"#;
        let overrides = json!({"temperature": null, "reasoning_effort": "low"});
        assert_eq!(
            apply(Api::Anthropic, body, overrides).unwrap(),
            r#"{"top_p":0.50,"messages":[ "\u00e9" ],"max_tokens":9,"output_config":{"effort":"low"}}"#
        );
    }

    #[test]
    fn an_override_replaces_its_setting_under_any_spelling() {
        let body = r#"{"max_output_tokens":20,"reasoning":{"effort":"high","summary":"auto"}}"#;
        let overrides = json!({"max_tokens": 50, "reasoning_effort": "low"});
        let applied: Value = apply(Api::OpenAiResponses, body, overrides)
            .unwrap()
            .parse()
            .unwrap();
        let reasoning = json!({"effort": "low", "summary": "auto"});
        assert_eq!(
            applied,
            json!({"max_output_tokens": 50, "reasoning": reasoning})
        );
    }

    #[test]
    fn dropping_a_setting_that_is_not_there_changes_nothing() {
        for api in apis::RECORDED {
            let body = r#"{"model":"m","tools":[],"tool_choice":"auto"}"#;
            assert_eq!(apply(api, body, json!({"temperature": null})), None);
        }
    }
}
