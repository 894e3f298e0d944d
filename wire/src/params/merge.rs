//! Overrides one set of settings with another.

use serde_json::Value;

use super::keys::{self, GROUPS, ONE_CALL, Setting};
use crate::Params;

/// `base` with `over` applied. A setting in `over` replaces the same setting under any spelling,
/// and a null removes it. All else stays, the other keys of a group such as `reasoning` included.
pub fn merge_params(base: &Params, over: &Params) -> Params {
    let mut merged = base.clone();
    if over.is_empty() {
        return merged;
    }
    // Anthropic keeps this inside `tool_choice`, where a new choice would take it away.
    if let Some(one_call) = keys::get(base, ONE_CALL).and_then(Value::as_bool)
        && Setting::Choice
            .spellings()
            .iter()
            .any(|key| names(over, key))
    {
        merged.insert("parallel_tool_calls".into(), (!one_call).into());
    }
    // An effort of "none" and disabled thinking mean the same, so overriding one removes the other.
    if let Some(thinking) = over.get("thinking") {
        let no_effort = Setting::Effort
            .find(base)
            .is_some_and(|(_, effort)| effort == "none");
        if no_effort || thinking["type"] == "disabled" {
            Setting::Effort.remove(&mut merged);
        }
    }
    if Setting::Effort.find(over).is_some()
        && keys::get(base, "thinking.type").is_some_and(|kind| kind == "disabled")
    {
        merged.shift_remove("thinking");
    }
    for setting in Setting::ALL {
        if !merged.is_empty() && setting.spellings().iter().any(|key| names(over, key)) {
            setting.remove(&mut merged);
        }
    }
    for (key, value) in over {
        match value {
            Value::Null => drop(merged.shift_remove(key)),
            Value::Object(group) if GROUPS.contains(&key.as_str()) => {
                for (inner, value) in group {
                    match value {
                        Value::Null => keys::remove_within(&mut merged, key, inner),
                        _ => keys::set_within(&mut merged, key, inner, value.clone()),
                    }
                }
            }
            _ => drop(merged.insert(key.clone(), value.clone())),
        }
    }
    merged
}

/// Whether `over` sets or removes `key`. A null group removes all its keys.
fn names(over: &Params, key: &str) -> bool {
    match key.split_once('.') {
        Some((outer, inner)) => over.get(outer).is_some_and(|group| {
            group.get(inner).is_some() || (group.is_null() && GROUPS.contains(&outer))
        }),
        None => over.contains_key(key),
    }
}
