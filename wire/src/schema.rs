//! Walks a JSON Schema.

use serde_json::{Map, Value};

/// The keys that hold a map of schemas, and those that hold one schema or a list.
pub(crate) const KEYS_OF_NAMED_SCHEMAS: [&str; 3] = ["properties", "$defs", "definitions"];
pub(crate) const KEYS_OF_SCHEMAS: [&str; 4] = ["anyOf", "allOf", "oneOf", "items"];

/// Whether a schema is of an object that may have keys beyond those it lists.
pub(crate) fn is_open(schema: &Value) -> bool {
    (schema["properties"].is_object() || schema["type"] == "object")
        && schema["additionalProperties"] != false
}

/// A schema and every schema inside it.
pub(crate) fn all_within(schema: &Value) -> impl Iterator<Item = &Value> {
    let mut left = vec![schema];
    std::iter::from_fn(move || {
        let schema = left.pop()?;
        let named = KEYS_OF_NAMED_SCHEMAS
            .iter()
            .filter_map(|key| schema[key].as_object());
        left.extend(named.flat_map(Map::values));
        for held in KEYS_OF_SCHEMAS.iter().filter_map(|key| schema.get(key)) {
            left.extend(
                held.as_array()
                    .map_or(std::slice::from_ref(held), Vec::as_slice),
            );
        }
        Some(schema)
    })
}
