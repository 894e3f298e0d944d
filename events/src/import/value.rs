//! Loose reading of logged JSON.

use std::borrow::Cow;
use std::collections::BTreeMap;

use jiff::Timestamp;
use reenact_wire::{Message, Role, read_messages};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::lenient::Lenient;
use super::python;
use crate::cell;
use crate::json::{scalar_text, value_text};

/// The JSON parser allows 128 levels, and an event adds some of its own.
const DEEPEST: usize = 100;

pub(super) fn is_given(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => !text.trim().is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => true,
    }
}

pub(super) fn is_too_deep(value: &Value) -> bool {
    fn exceeds(value: &Value, room: usize) -> bool {
        match value {
            Value::Array(all) => room == 0 || all.iter().any(|item| exceeds(item, room - 1)),
            Value::Object(all) => room == 0 || all.values().any(|field| exceeds(field, room - 1)),
            _ => false,
        }
    }
    exceeds(value, DEEPEST)
}

/// The first of these fields that holds something, else null.
pub(super) fn first<'a>(object: &'a Value, keys: &[&str]) -> &'a Value {
    let mut values = keys.iter().map(|key| &object[key]);
    values.find(|value| is_given(value)).unwrap_or(&Value::Null)
}

pub(super) fn text(object: &Value, keys: &[&str]) -> Option<String> {
    scalar_text(first(object, keys))
}

pub(super) fn count(object: &Value, keys: &[&str]) -> Option<u64> {
    let digits = text(object, keys)?;
    // A data frame writes the whole numbers of a column with gaps as `5.0`.
    digits.trim().trim_end_matches(".0").parse().ok()
}

/// Microseconds since 1970.
pub(super) fn instant(object: &Value, keys: &[&str]) -> Option<i64> {
    let value = first(object, keys);
    // A data frame may hold nanoseconds as a float, which JSON writes with an exponent.
    let nanoseconds = value
        .as_f64()
        .filter(|&count| value.is_f64() && count > 1e15);
    let text = nanoseconds.map_or_else(|| value_text(value), |count| format!("{count:.0}"));
    let time = cell::time(&text, None).ok()?;
    time.map(Timestamp::as_microsecond)
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The first of these fields that is not null, whether its key is in snake, camel or Pascal case.
pub(super) fn field<'a>(object: &'a Value, names: &[&str]) -> &'a Value {
    let fields = || object.as_object().into_iter().flatten();
    let named =
        |name: &&str| fields().find(|(key, value)| is_spelling(key, name) && !value.is_null());
    names
        .iter()
        .find_map(named)
        .map_or(&Value::Null, |(_, value)| value)
}

fn is_spelling(key: &str, name: &str) -> bool {
    let letters = |text| {
        str::bytes(text)
            .filter(|&byte| byte != b'_')
            .map(|byte| byte.to_ascii_lowercase())
    };
    key.len() <= name.len() + 1
        && key.as_bytes().first().map(u8::to_ascii_lowercase) == name.bytes().next()
        && letters(key).eq(letters(name))
}

/// An object's only field that is not null, if it has one of these names.
pub(super) fn only_field<'a>(object: &'a Value, names: &[&str]) -> Option<&'a Value> {
    let given = object
        .as_object()?
        .values()
        .filter(|value| !value.is_null());
    Some(field(object, names)).filter(|value| !value.is_null() && given.count() == 1)
}

/// A JSON string inside a string as the text that it holds. Other values are unchanged.
pub(super) fn unquoted(logged: &Value) -> Value {
    let inner = logged.as_str().filter(|text| text.starts_with('"'));
    (inner.and_then(|text| serde_json::from_str(text).ok())).unwrap_or_else(|| logged.clone())
}

/// Reads JSON, or what Python writes in its place.
fn parse(text: &str) -> Option<Value> {
    let value = (serde_json::from_str(text).ok())
        .or_else(|| serde_json::from_reader(Lenient::new(text.as_bytes())).ok())
        .or_else(|| python::literal(text).filter(|_| text.contains(['\'', '"'])))?;
    (!is_too_deep(&value)).then_some(value)
}

/// Decodes an object or array from a string, even if it was encoded twice. Other values are
/// unchanged.
pub(super) fn decoded(value: &Value) -> Cow<'_, Value> {
    let inner = (value.as_str())
        .filter(|text| text.trim_start().starts_with(['{', '[', '"']))
        .and_then(parse);
    match inner {
        Some(quoted @ Value::String(_)) => match decoded(&quoted) {
            Cow::Owned(inner) => Cow::Owned(inner),
            Cow::Borrowed(_) => Cow::Borrowed(value),
        },
        Some(inner) => Cow::Owned(inner),
        None => Cow::Borrowed(value),
    }
}

/// A logged message as the one or more that it holds, or none if it cannot be read.
pub(super) fn message_parts(message: &Value) -> Vec<Message> {
    read_messages(&Value::Array(vec![message.clone()])).unwrap_or_default()
}

/// The text of the last message that a user wrote.
pub(super) fn last_question(messages: &[Value]) -> Option<String> {
    let mut parts =
        (messages.iter().rev()).flat_map(|message| message_parts(message).into_iter().rev());
    let question = parts.find(|message| message.role == Role::User)?;
    Some(question.text().trim().into())
}

/// The text of a last message that is an answer. Instructions after it do not count.
pub(super) fn closing_answer(messages: &[Value]) -> Option<String> {
    let last = (messages.iter())
        .rfind(|message| message["role"] != "system" && message["role"] != "developer")?;
    let last = message_parts(last).pop()?;
    let is_answer = last.role == Role::Assistant && last.tool_calls().next().is_none();
    Some(last.text().trim().to_owned()).filter(|text| is_answer && !text.is_empty())
}

/// Whether a text has all of another in it, and not as a part of longer words.
pub(super) fn quotes(text: &str, part: &str) -> bool {
    let is_word = |letter: char| letter.is_ascii_alphanumeric();
    !part.is_empty()
        && text.match_indices(part).any(|(at, _)| {
            !text[..at].ends_with(is_word) && !text[at + part.len()..].starts_with(is_word)
        })
}

/// A string as it is, and anything else as JSON.
pub(super) fn as_text(value: &Value) -> Cow<'_, str> {
    (value.as_str()).map_or_else(|| value.to_string().into(), Cow::Borrowed)
}

/// The hash of an id or a text, for when only equality matters.
pub(super) fn hash(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

/// The fields that a record has.
pub(super) type Found = BTreeMap<String, Value>;
