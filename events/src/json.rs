//! Compares and prints JSON values by meaning, whatever their spelling.

use serde_json::{Number, Value};

/// Below this, a float holds every whole number exactly.
const EXACT_FLOATS: f64 = (1u64 << 53) as f64;

/// One spelling for all equal values: sorted keys, no white space, and `2` for `2.0`. `None` when
/// the value holds a number too long to have been read exactly, so that its spelling was lost.
pub fn canonical_json(value: &Value) -> Option<String> {
    let mut value = value.clone();
    normalise(&mut value).then(|| value.to_string())
}

/// Sorts keys and respells numbers, and says whether every number is exact.
pub(crate) fn normalise(value: &mut Value) -> bool {
    let all = |exact: bool, inner: &mut Value| normalise(inner) && exact;
    match value {
        Value::Number(number) => plain(number).map(|plain| *number = plain).is_some(),
        Value::Array(items) => items.iter_mut().fold(true, all),
        Value::Object(fields) => {
            fields.sort_keys();
            fields.values_mut().fold(true, all)
        }
        _ => true,
    }
}

/// A whole number without its `.0`, which data frames add to any column with a gap in it.
fn plain(number: &Number) -> Option<Number> {
    match number.as_f64().filter(|_| number.is_f64()) {
        Some(float) if float.abs() >= EXACT_FLOATS => None,
        Some(float) if float.fract() == 0.0 => Some((float as i64).into()),
        _ => Some(number.clone()),
    }
}

/// A string, number or boolean as text.
pub(crate) fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => canonical_json(value),
        _ => None,
    }
}

/// A yes or a no, in any way that an event's `corrected` may be written.
pub fn json_flag(value: &Value) -> Option<bool> {
    parse_flag(&scalar_text(value)?)
}

/// A yes or a no, as databases and spreadsheets spell them.
pub(crate) fn parse_flag(text: &str) -> Option<bool> {
    match &*text.trim().to_ascii_lowercase() {
        "true" | "t" | "yes" | "y" | "1" => Some(true),
        "false" | "f" | "no" | "n" | "0" => Some(false),
        _ => None,
    }
}

/// The values of nested objects, each under its dotted path.
pub(crate) fn flatten<'a>(
    fields: impl IntoIterator<Item = (&'a String, &'a Value)>,
) -> Vec<(String, &'a Value)> {
    let mut flat = Vec::new();
    for (key, value) in fields {
        match value {
            Value::Object(inner) => flat.extend(
                (flatten(inner).into_iter()).map(|(path, leaf)| (format!("{key}.{path}"), leaf)),
            ),
            _ => flat.push((key.clone(), value)),
        }
    }
    flat
}

/// A scalar as text, and any other value as JSON.
pub(crate) fn value_text(value: &Value) -> String {
    scalar_text(value).unwrap_or_else(|| value.to_string())
}

/// A tool call's arguments in their canonical spelling, or as written if they have none.
pub(crate) fn canonical_arguments(arguments: &str) -> String {
    let value = serde_json::from_str(arguments).ok();
    (value.as_ref().and_then(canonical_json)).unwrap_or_else(|| arguments.to_owned())
}
