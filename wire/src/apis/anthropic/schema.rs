//! The part of JSON Schema that this API can hold a model to.

use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::schema::{KEYS_OF_NAMED_SCHEMAS, KEYS_OF_SCHEMAS, all_within, is_open};

const BOUNDS: [&str; 9] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "maxItems",
    "uniqueItems",
];

const FORMATS: [&str; 10] = [
    "date-time",
    "time",
    "date",
    "duration",
    "email",
    "hostname",
    "uri",
    "ipv4",
    "ipv6",
    "uuid",
];

/// The nearest schema that Anthropic takes. As its SDK does, this closes objects, turns `oneOf`
/// into `anyOf`, and moves bounds into the description.
pub(super) fn rewrite(schema: &Value) -> Value {
    let fields = match schema {
        Value::Object(fields) => fields,
        Value::Array(list) => return list.iter().map(rewrite).collect(),
        other => return other.clone(),
    };
    let (mut sent, mut moved) = (Map::new(), Vec::new());
    for (key, value) in fields {
        let is_refused = match key.as_str() {
            "minItems" => value.as_u64().is_some_and(|least| least > 1),
            "format" => !FORMATS.iter().any(|format| value == format),
            key => BOUNDS.contains(&key),
        };
        let value = match value {
            _ if is_refused => {
                moved.push(format!("{key}: {value}"));
                continue;
            }
            Value::Object(named) if KEYS_OF_NAMED_SCHEMAS.contains(&key.as_str()) => {
                let named = named
                    .iter()
                    .map(|(name, inner)| (name.clone(), rewrite(inner)));
                named.collect()
            }
            _ if KEYS_OF_SCHEMAS.contains(&key.as_str()) => rewrite(value),
            _ => value.clone(),
        };
        sent.insert(if key == "oneOf" { "anyOf" } else { key }.to_owned(), value);
    }
    if is_open(schema) {
        sent.insert("additionalProperties".into(), false.into());
    }
    if !moved.is_empty() {
        let own = schema["description"].as_str().unwrap_or_default();
        let description = format!("{own}\n\n{{{}}}", moved.join(", "));
        sent.insert("description".into(), description.trim_start().into());
    }
    sent.into()
}

/// What Anthropic refuses in a schema, and [`rewrite`] cannot put another way.
pub(super) fn fault(schema: &Value) -> Option<&'static str> {
    if all_within(schema).any(|inner| inner.get("not").is_some()) {
        return Some("uses `not`");
    }
    let (mut open, mut done) = (Vec::new(), HashSet::new());
    is_recursive(schema, "#", &mut open, &mut done).then_some("refers to itself")
}

/// Whether the schema at `reference` leads back to one that is `open`, or on past any real depth.
fn is_recursive<'a>(
    root: &'a Value,
    reference: &'a str,
    open: &mut Vec<&'a str>,
    done: &mut HashSet<&'a str>,
) -> bool {
    const DEEPEST: usize = 100;
    if open.contains(&reference) || open.len() > DEEPEST {
        return true;
    }
    let target = reference
        .strip_prefix('#')
        .and_then(|path| root.pointer(path));
    let Some(target) = target.filter(|_| done.insert(reference)) else {
        return false;
    };
    open.push(reference);
    let mut references = all_within(target).filter_map(|inner| inner["$ref"].as_str());
    let found = references.any(|next| is_recursive(root, next, open, done));
    open.pop();
    found
}
