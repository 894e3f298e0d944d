//! Errors that name a place in a JSON document, and the readers that record the place.

use std::fmt;

use serde_json::Value;

/// JSON that has the wrong shape. It names the place and the fix, and never quotes logged text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ShapeError {
    path: String,
    problem: String,
}

impl ShapeError {
    pub(crate) fn new(problem: impl Into<String>) -> Self {
        Self {
            path: String::new(),
            problem: problem.into(),
        }
    }

    pub(crate) fn expected(wanted: &str, found: &Value) -> Self {
        let found = match found {
            Value::Null => "nothing",
            Value::Bool(_) => "a boolean",
            Value::Number(_) => "a number",
            Value::String(text) if text.is_empty() => "an empty string",
            Value::String(_) => "a string",
            Value::Array(_) => "an array",
            Value::Object(_) => "an object",
        };
        Self::new(format!("found {found}; give {wanted}"))
    }

    /// The same error, seen from the object that holds it under `key`.
    pub(crate) fn under(mut self, key: &str) -> Self {
        if !self.path.is_empty() && !self.path.starts_with('[') {
            self.path.insert(0, '.');
        }
        self.path.insert_str(0, key);
        self
    }

    /// The same error, seen from the array that holds it at `index`.
    pub(crate) fn at(self, index: usize) -> Self {
        self.under(&format!("[{index}]"))
    }
}

impl fmt::Display for ShapeError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(formatter, "{}: ", self.path)?;
        }
        formatter.write_str(&self.problem)
    }
}

pub(crate) type ShapeResult<T> = Result<T, ShapeError>;

/// Reads one field. A missing field reads as null.
pub(crate) fn field<'a, T>(
    object: &'a Value,
    key: &str,
    read: impl FnOnce(&'a Value) -> ShapeResult<T>,
) -> ShapeResult<T> {
    read(&object[key]).map_err(|error| error.under(key))
}

/// Reads a field that may be missing or null.
pub(crate) fn optional<'a, T>(
    object: &'a Value,
    key: &str,
    read: impl FnOnce(&'a Value) -> ShapeResult<T>,
) -> ShapeResult<Option<T>> {
    field(object, key, |value| {
        (!value.is_null()).then(|| read(value)).transpose()
    })
}

/// Reads every item of an array.
pub(crate) fn each<'a, T>(
    array: &'a Value,
    mut read: impl FnMut(&'a Value) -> ShapeResult<T>,
) -> ShapeResult<Vec<T>> {
    array
        .as_array()
        .ok_or_else(|| ShapeError::expected("an array", array))?
        .iter()
        .enumerate()
        .map(|(index, item)| read(item).map_err(|error| error.at(index)))
        .collect()
}

pub(crate) fn string(value: &Value) -> ShapeResult<&str> {
    value
        .as_str()
        .ok_or_else(|| ShapeError::expected("a string", value))
}

pub(crate) fn boolean(value: &Value) -> ShapeResult<bool> {
    value
        .as_bool()
        .ok_or_else(|| ShapeError::expected("true or false", value))
}

pub(crate) fn object(value: &Value) -> ShapeResult<&Value> {
    value
        .is_object()
        .then_some(value)
        .ok_or_else(|| ShapeError::expected("an object", value))
}
