//! Small JSON helpers that every API needs.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Map, Serializer, Value};

use crate::escape::{self, TextFormatter};

/// Writes JSON into a buffer that starts with room for `capacity` bytes.
#[expect(
    clippy::expect_used,
    reason = "writing to memory fails only on keys that are not strings, and no body has any"
)]
pub fn to_bytes(body: &impl Serialize, capacity: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(capacity);
    body.serialize(&mut Serializer::with_formatter(
        &mut bytes,
        TextFormatter::default(),
    ))
    .expect("a body has only string keys");
    bytes
}

/// A string as it is, null as nothing, and anything else as JSON.
pub(crate) fn as_text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => Cow::Borrowed(text),
        Value::Null => Cow::Borrowed(""),
        other => Cow::Owned(other.to_string()),
    }
}

/// Whether a value is null, or an empty string or array.
pub(crate) fn is_blank(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}

/// Removes an object's null fields, keeping the order of the rest.
pub(crate) fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

/// Adds a streamed piece to the text in `whole`.
pub(crate) fn append(whole: &mut Value, piece: &str) {
    match whole {
        Value::String(text) => text.push_str(piece),
        other => *other = piece.into(),
    }
}

/// About how many bytes of memory a value holds.
pub(crate) fn memory_size(value: &Value) -> usize {
    let inner = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(memory_size).sum(),
        Value::Object(fields) => memory_size_of_fields(fields),
        _ => 0,
    };
    size_of::<Value>() + inner
}

/// About how many bytes of memory an object's fields hold.
pub(crate) fn memory_size_of_fields(fields: &Map<String, Value>) -> usize {
    let field = |(key, value): (&String, _)| key.len() + memory_size(value);
    fields.iter().map(field).sum()
}

/// Where and how parsing failed. serde's own messages quote the input, which may be private.
pub(crate) fn fault(error: &serde_json::Error) -> String {
    let fault = if error.is_eof() {
        "ends too soon"
    } else if error.is_data() {
        "does not have this API's shape"
    } else {
        "is not JSON"
    };
    format!("{fault} (line {}, column {})", error.line(), error.column())
}

/// Content that is one plain string where it can be. Only [`to_bytes`] writes it correctly.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Content<'a, Part> {
    Plain(#[serde(serialize_with = "escape::as_bytes")] Cow<'a, str>),
    Parts(Vec<Part>),
}

/// The items of an array, or none if the value is anything else.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Takes an object out of `fields`. Anything else under that key gives an empty one.
pub(crate) fn take_object(fields: &mut Map<String, Value>, key: &str) -> Map<String, Value> {
    match fields.shift_remove(key) {
        Some(Value::Object(object)) => object,
        _ => Map::new(),
    }
}
