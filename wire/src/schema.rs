//! The part of JSON Schema that each API can hold a model to.

use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::Api;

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
/// The keys that hold schemas by name, and those that hold one or a list.
const NAMING: [&str; 3] = ["properties", "$defs", "definitions"];
const HOLDING: [&str; 4] = ["anyOf", "allOf", "oneOf", "items"];

/// Whether `api` accepts `schema` in strict mode.
pub(crate) fn can_enforce(schema: &Value, api: Api) -> bool {
    match api {
        Api::Anthropic => for_anthropic(schema) == *schema && anthropic_refuses(schema).is_none(),
        Api::OpenAiChat | Api::OpenAiResponses => all_within(schema).all(|schema| {
            let required = schema["required"].as_array().map_or(0, Vec::len);
            !is_open(schema) && required >= schema["properties"].as_object().map_or(0, Map::len)
        }),
    }
}

fn is_open(schema: &Value) -> bool {
    (schema["properties"].is_object() || schema["type"] == "object")
        && schema["additionalProperties"] != false
}

/// The nearest schema that Anthropic takes. As its SDK does, this closes objects, turns `oneOf`
/// into `anyOf`, and moves bounds into the description.
pub(crate) fn for_anthropic(schema: &Value) -> Value {
    let fields = match schema {
        Value::Object(fields) => fields,
        Value::Array(list) => return list.iter().map(for_anthropic).collect(),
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
            Value::Object(named) if NAMING.contains(&key.as_str()) => {
                let named = named
                    .iter()
                    .map(|(name, it)| (name.clone(), for_anthropic(it)));
                named.collect()
            }
            _ if HOLDING.contains(&key.as_str()) => for_anthropic(value),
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

/// What Anthropic refuses in a schema, and [`for_anthropic`] cannot put another way.
pub(crate) fn anthropic_refuses(schema: &Value) -> Option<&'static str> {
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

/// A schema and every schema inside it.
fn all_within(schema: &Value) -> impl Iterator<Item = &Value> {
    let mut left = vec![schema];
    std::iter::from_fn(move || {
        let schema = left.pop()?;
        let named = NAMING.iter().filter_map(|key| schema[key].as_object());
        left.extend(named.flat_map(Map::values));
        for held in HOLDING.iter().filter_map(|key| schema.get(key)) {
            left.extend(
                held.as_array()
                    .map_or(std::slice::from_ref(held), Vec::as_slice),
            );
        }
        Some(schema)
    })
}
