//! Compares the arguments of two calls to one tool.
//!
//! Any argument may select a record, so all must be equal apart from letter case, spacing and
//! quotes. Only an argument whose name marks it as free text may be reworded.

use reenact_events::canonical_json;
use serde_json::{Map, Value};

use super::query;

/// The last word in the name of an argument that holds free text.
const FREE_TEXT: &[&str] = &[
    "description",
    "explanation",
    "input",
    "keyword",
    "keywords",
    "message",
    "phrase",
    "prompt",
    "q",
    "queries",
    "query",
    "question",
    "reason",
    "request",
    "search",
    "summary",
    "term",
    "terms",
    "text",
    "thought",
    "topic",
];

/// Arguments that say how many results to give, and so may be left out of either call.
const RESULT_SIZES: &[&str] = &[
    "k",
    "limit",
    "maxresults",
    "nresults",
    "numresults",
    "pagesize",
    "perpage",
    "topk",
    "topn",
];

/// A call's arguments.
pub(super) enum Arguments<'a> {
    Json {
        value: Value,
        canonical: String,
    },
    /// Invalid JSON, or JSON with a number so long that reading it would lose digits.
    Verbatim(&'a str),
}

/// A form of the arguments that is equal for equal calls.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Json(String),
    Verbatim(Vec<String>),
}

impl<'a> Arguments<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = match text.trim() {
            "" | "null" => "{}",
            text => text,
        };
        let read = |value| canonical_json(&value).map(|canonical| Self::Json { value, canonical });
        (serde_json::from_str(text).ok().and_then(read)).unwrap_or(Self::Verbatim(text))
    }

    pub fn key(&self) -> Key {
        match self {
            Self::Json { canonical, .. } => Key::Json(canonical.clone()),
            Self::Verbatim(text) => Key::Verbatim(pieces(text).map(String::from).collect()),
        }
    }

    /// How close this call is, from 0 to 1, to a recorded one that gave `result`. Returns `None` if
    /// it may be asking for something else.
    pub fn closeness(&self, recorded: &Self, result: &str, schema: Option<&Value>) -> Option<f64> {
        let (Self::Json { value: asked, .. }, Self::Json { value: logged, .. }) = (self, recorded)
        else {
            return None;
        };
        let argument = Argument {
            name: "",
            schema: schema.unwrap_or(&Value::Null),
            result,
        };
        argument.compare(asked, logged)
    }
}

/// The argument that is being compared, and the recorded call's result.
#[derive(Clone, Copy)]
struct Argument<'a> {
    name: &'a str,
    schema: &'a Value,
    result: &'a str,
}

impl Argument<'_> {
    fn compare(self, asked: &Value, logged: &Value) -> Option<f64> {
        if self.is_free_text()
            && let (Some(asked), Some(logged)) = (prose(asked), prose(logged))
            && !same_but_for_spelling(&asked, &logged)
        {
            return query::closeness(&asked, &logged, self.result);
        }
        match (asked, logged) {
            (Value::Object(asked), Value::Object(logged)) => self.compare_fields(asked, logged),
            (Value::Array(asked), Value::Array(logged)) if asked.len() == logged.len() => {
                let schema = &self.schema["items"];
                let item = Self { schema, ..self };
                let pairs = asked.iter().zip(logged);
                pairs.map(|(a, b)| item.compare(a, b)).product()
            }
            _ => same_but_for_spelling(&scalar(asked)?, &scalar(logged)?).then_some(1.0),
        }
    }

    fn compare_fields(
        self,
        asked: &Map<String, Value>,
        logged: &Map<String, Value>,
    ) -> Option<f64> {
        let only_logged = logged.keys().filter(|name| !asked.contains_key(*name));
        let compare = |name: &String| {
            let schema = &self.schema["properties"][name];
            let field = Argument {
                name,
                schema,
                result: self.result,
            };
            let [asked, logged] =
                [asked, logged].map(|fields| fields.get(name).filter(|value| !is_empty(value)));
            match (asked, logged) {
                (Some(asked), Some(logged)) => field.compare(asked, logged),
                (Some(only), None) | (None, Some(only)) => field.is_optional(only).then_some(1.0),
                (None, None) => Some(1.0),
            }
        };
        asked.keys().chain(only_logged).map(compare).product()
    }

    /// Whether a call means the same without this value.
    fn is_optional(self, value: &Value) -> bool {
        let bare = self.name.to_lowercase().replace(['_', '-'], "");
        RESULT_SIZES.contains(&&*bare)
            || canonical_json(&self.schema["default"]) == canonical_json(value)
    }

    fn is_free_text(self) -> bool {
        let last = self.name.rsplit(['_', '-']).next().unwrap_or_default();
        let last = &last[last.rfind(char::is_uppercase).unwrap_or(0)..];
        self.schema.get("enum").is_none() && FREE_TEXT.contains(&&*last.to_lowercase())
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// A string, or a list of strings joined by commas.
fn prose(value: &Value) -> Option<String> {
    match value {
        Value::Array(items) => {
            let texts: Option<Vec<&str>> = items.iter().map(Value::as_str).collect();
            Some(texts?.join(", "))
        }
        _ => value.as_str().map(str::to_owned),
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Array(_) | Value::Object(_) => None,
        _ => canonical_json(value),
    }
}

fn same_but_for_spelling(a: &str, b: &str) -> bool {
    pieces(&a.to_lowercase()).eq(pieces(&b.to_lowercase()))
}

/// Splits text into runs of letters and digits, and single other characters. Drops white space.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(|c: char| !c.is_alphanumeric())
        .flat_map(|piece| {
            let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
            [word, piece[word.len()..].trim()]
        })
        .filter(|piece| !piece.is_empty())
}
