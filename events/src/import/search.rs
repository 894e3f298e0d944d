//! A record's `retrieved`, `relevant` and `answerable`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::value::{Found, as_text, decoded};
use crate::cell;
use crate::retrieval::{read_relevant, read_retrieved};

/// The search fields that a record has, in the form that an event holds them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Search(Map<String, Value>);

type Check = fn(&Value) -> Option<Value>;

/// Each field, its reader, and what it should hold.
const FIELDS: [(&str, Check, &str); 3] = [
    (
        "retrieved",
        |value| read_retrieved(value).ok().map(|_| value.clone()),
        "a JSON list of ids, or of objects with an `id`",
    ),
    (
        "relevant",
        |value| read_relevant(value).ok().map(|_| value.clone()),
        "a JSON list of ids, or an object of ids and grades",
    ),
    (
        "answerable",
        |value| cell::flag(&as_text(value)).ok().map(|flag| json!(flag)),
        "a flag",
    ),
];

impl Search {
    /// A column with one of these names may mean something else, so an unreadable one is only left
    /// out.
    pub fn read(found: &Found, mut report: impl FnMut(&str)) -> Self {
        let mut search = Self::default();
        for (field, check, wanted) in FIELDS {
            match found.get(field).map(|value| check(&decoded(value))) {
                Some(Some(value)) => drop(search.0.insert(field.to_owned(), value)),
                Some(None) => report(&format!("`{field}` is not {wanted}, and was left out")),
                None => {}
            }
        }
        search
    }

    /// Copies missing fields from `other`.
    pub fn fill(&mut self, other: &Self) {
        for (field, value) in &other.0 {
            self.0.entry(field).or_insert_with(|| value.clone());
        }
    }

    pub fn write(&self, event: &mut Value) {
        for (field, ..) in FIELDS {
            event[field] = json!(self.0.get(field));
        }
    }
}
