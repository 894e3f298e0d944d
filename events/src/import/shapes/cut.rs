//! JSON that a logger cut at a limit of length, and that would otherwise pass for plain text.

use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

use crate::import::value::decoded;

pub(in crate::import) const CUT_SHORT: &str = "the logged JSON is cut short; raise the logger's \
    limit on length, such as OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT";
/// What requests, responses and loggers write, without spaces or quotes.
#[rustfmt::skip]
const MARKS: &[&str] = &[
    "role:system", "role:user", "role:assistant", "role:model", "messages:[", "contents:[",
    "choices:[{", "candidates:[{", "generations:[", "object:chat", "object:response", "type:message",
    "truncated]", "truncated>",
];

/// Whether a text opens an object, alone or in a list, that cannot be read to its end.
pub(in crate::import) fn is_broken_json(logged: &Value) -> bool {
    let text = logged.as_str().unwrap_or_default();
    let text = text.trim_start().trim_start_matches('"');
    let fields = text.trim_start_matches(|letter: char| letter == '[' || letter.is_whitespace());
    let opens_object = (fields.strip_prefix('{')).is_some_and(|rest| {
        rest.trim_start()
            .trim_start_matches('\\')
            .starts_with(['"', '\''])
    });
    // Words may follow a whole value.
    let mut values = Deserializer::from_str(text).into_iter::<IgnoredAny>();
    opens_object && !matches!(values.next(), Some(Ok(_))) && decoded(logged).is_string()
}

/// Refuses broken JSON in a place where loggers write JSON.
pub(super) fn whole(logged: &Value) -> Result<&Value, String> {
    match is_broken_json(logged) {
        true => Err(CUT_SHORT.into()),
        false => Ok(logged),
    }
}

/// Like [`whole`], where a user or a model may have written broken JSON of their own.
pub(super) fn whole_or_own(logged: &Value) -> Result<&Value, String> {
    let has_mark = |text: &str| {
        let bare = text.replace([' ', '\n', '\r', '\t', '"', '\'', '\\'], "");
        MARKS.iter().any(|mark| bare.contains(mark))
    };
    match is_broken_json(logged) && logged.as_str().is_some_and(has_mark) {
        true => Err(CUT_SHORT.into()),
        false => Ok(logged),
    }
}
