//! Rows of training and evaluation sets, whose names mean something else in other logs.

use serde_json::Value;

use crate::import::fields::is_name_of;
use crate::import::mapping::Mapping;
use crate::import::value::{Found, as_text, decoded, is_given};
use crate::table::key;

/// Adds the fields of Alpaca and Ragas rows to `found`, and returns the keys that they came from.
pub(super) fn add_fields(
    record: &Value,
    mapping: &Mapping,
    found: &mut Found,
) -> Vec<&'static str> {
    let columns =
        || (record.as_object().into_iter().flatten()).map(|(name, value)| (key(name), value));
    let column = |name: &str| {
        columns()
            .find(|(key, value)| key == name && is_given(value))
            .map(|(_, value)| value)
    };
    let mut used = Vec::new();
    if let Some(instruction) = column("instruction").filter(|_| !mapping.maps("question")) {
        let has_question = columns().any(|(key, value)| {
            key != "input" && is_name_of("question", &key) && is_given(&decoded(value))
        });
        let input = column("input").filter(|input| input.is_string() || input.is_number());
        if !has_question && input == column("input") {
            let lines: Vec<_> = [instruction]
                .into_iter()
                .chain(input)
                .map(as_text)
                .collect();
            found.insert("question".into(), lines.join("\n").into());
            used.extend(["instruction", "input"]);
        }
    }
    let is_ragas = column("userinput")
        .or(column("retrievedcontexts"))
        .is_some();
    if let Some(reference) = column("reference").filter(|_| is_ragas && !mapping.maps("expected")) {
        found
            .entry("expected".into())
            .or_insert_with(|| reference.clone());
    }
    used
}
