//! Sets an answer beside its reference, field by field.

use std::collections::HashMap;

use serde_json::{Number, Value};

use super::layout::{LABEL, Layout, shown};
use super::read::{folded, label_key};
use crate::Grade;

/// A text with more words is prose, which may be put in other words.
const MOST_WORDS_IN_A_VALUE: usize = 8;
/// With more unequal items than this, two lists are paired in order, since the search is quadratic.
const MOST_ITEMS_SEARCHED: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldResult {
    Right,
    Wrong,
    /// The answer has null or nothing where the reference has a value.
    Missing,
    /// It is prose that the rules cannot grade.
    Unknown,
}

#[derive(Debug)]
pub struct Field<'v> {
    pub path: String,
    pub result: FieldResult,
    pub wanted: &'v Value,
    pub given: &'v Value,
}

pub struct Comparer<'a> {
    pub layout: &'a Layout,
    /// The paths that are not scored.
    pub ignore: &'a [String],
    /// The paths of the lists whose order matters.
    pub ordered: &'a [String],
    /// Whether the second of two texts of prose says what the first does, if that can be told.
    pub says_the_same: &'a dyn Fn(&str, &str) -> Option<bool>,
}

impl Comparer<'_> {
    /// Each field of the reference. A label is a JSON string, and an unreadable answer is null.
    pub fn fields<'v>(&self, wanted: &'v Value, given: &'v Value) -> Vec<Field<'v>> {
        let mut fields = Vec::new();
        match wanted.as_str() {
            Some(label) => {
                let is_right = given.as_str().map(label_key) == Some(label_key(label));
                fields.push(field(LABEL, Some(is_right), wanted, given));
            }
            None => self.add("", wanted, given, &mut fields),
        }
        // Having no JSON is not a way to get a null field right.
        for field in fields.iter_mut().filter(|_| given.is_null()) {
            field.result = FieldResult::Missing;
        }
        fields
    }

    /// Whether either answer has a field that the other lacks or gives another value.
    pub fn differ(&self, one: &Value, other: &Value) -> bool {
        [(one, other), (other, one)]
            .into_iter()
            .any(|(wanted, given)| {
                let fields = self.fields(wanted, given);
                fields
                    .iter()
                    .any(|field| field.result != FieldResult::Right)
            })
    }

    fn add<'v>(&self, path: &str, wanted: &'v Value, given: &'v Value, out: &mut Vec<Field<'v>>) {
        if self.is_ignored(path) {
            return;
        }
        match (wanted, given) {
            (Value::Object(keys), _) if !keys.is_empty() => {
                for (key, inner) in keys {
                    self.add(&self.layout.child(path, key), inner, &given[key], out);
                }
                // A record may have more fields than its reference, but a map's extra entry is invented.
                let entries = given.as_object().filter(|_| self.layout.is_map(path));
                for (key, inner) in entries.into_iter().flatten() {
                    if !keys.contains_key(key) && !inner.is_null() {
                        self.add(&self.layout.child(path, key), &Value::Null, inner, out);
                    }
                }
            }
            (Value::Array(items), _) if !items.is_empty() && items.iter().all(Value::is_object) => {
                let others = given.as_array().map_or(&[][..], Vec::as_slice);
                let is_as_long = items.len() == others.len();
                out.push(field(path, Some(is_as_long), wanted, given));
                let partners = self.partners(path, items, others);
                for (item, other) in items.iter().zip(partners) {
                    self.add(&format!("{path}[]"), item, other, out);
                }
            }
            (Value::String(ours), Value::String(theirs))
                if ours.split_whitespace().count() > MOST_WORDS_IN_A_VALUE
                    && folded(ours) != folded(theirs) =>
            {
                out.push(field(
                    path,
                    (self.says_the_same)(ours, theirs),
                    wanted,
                    given,
                ));
            }
            _ => {
                let is_right = self.canonical(path, wanted) == self.canonical(path, given);
                out.push(field(path, Some(is_right), wanted, given));
            }
        }
    }

    /// For each item of a list, the one among `others` that is most like it, or null.
    fn partners<'v>(&self, path: &str, items: &[Value], others: &'v [Value]) -> Vec<&'v Value> {
        let other = |at: Option<usize>| at.and_then(|at| others.get(at)).unwrap_or(&Value::Null);
        if self.is_ordered(path) {
            return (0..items.len()).map(|at| other(Some(at))).collect();
        }
        let path = &format!("{path}[]");
        let mut unpaired: HashMap<String, Vec<usize>> = HashMap::new();
        for (at, item) in others.iter().enumerate() {
            unpaired
                .entry(self.canonical(path, item))
                .or_default()
                .push(at);
        }
        let equal = |item| unpaired.get_mut(&self.canonical(path, item))?.pop();
        let mut partners: Vec<Option<usize>> = items.iter().map(equal).collect();
        let mut free = Vec::from_iter(unpaired.into_values().flatten());
        free.sort_unstable();
        let lone = Vec::from_iter((0..items.len()).filter(|&at| partners[at].is_none()));
        if lone.len().max(free.len()) > MOST_ITEMS_SEARCHED {
            for (at, partner) in lone.into_iter().zip(free) {
                partners[at] = Some(partner);
            }
            return partners.into_iter().map(other).collect();
        }
        // Prose is compared as it is written here, since grading it for every pair would be slow.
        let quick = Comparer {
            says_the_same: &|_, _| None,
            ..*self
        };
        let mut pairs = Vec::new();
        for (&at, &partner) in lone
            .iter()
            .flat_map(|at| free.iter().map(move |to| (at, to)))
        {
            let mut fields = Vec::new();
            quick.add(path, &items[at], &others[partner], &mut fields);
            fields.retain(|field| field.result == FieldResult::Right);
            pairs.push((std::cmp::Reverse(fields.len()), at, partner));
        }
        pairs.sort_unstable();
        for (_, at, partner) in pairs {
            if partners[at].is_none() && free.contains(&partner) {
                partners[at] = Some(partner);
                free.retain(|&unused| unused != partner);
            }
        }
        partners.into_iter().map(other).collect()
    }

    /// One spelling for all values that count as equal.
    fn canonical(&self, path: &str, value: &Value) -> String {
        match value {
            Value::Number(number) => plain(number),
            Value::String(text) => format!("{:?}", folded(text)),
            Value::Array(items) => {
                let inner = format!("{path}[]");
                let mut items =
                    Vec::from_iter(items.iter().map(|item| self.canonical(&inner, item)));
                // A list inside a list is a row or a pair of coordinates, so its order matters.
                if !self.is_ordered(path) && !path.ends_with("[]") {
                    items.sort_unstable();
                }
                format!("[{}]", items.join(","))
            }
            Value::Object(keys) => {
                let entries = keys.iter().filter_map(|(key, inner)| {
                    let path = self.layout.child(path, key);
                    let counts = !inner.is_null() && !self.is_ignored(&path);
                    counts.then(|| format!("{key:?}:{}", self.canonical(&path, inner)))
                });
                let mut entries = Vec::from_iter(entries);
                entries.sort_unstable();
                format!("{{{}}}", entries.join(","))
            }
            Value::Null | Value::Bool(_) => value.to_string(),
        }
    }

    fn is_ignored(&self, path: &str) -> bool {
        self.ignore.iter().any(|entry| entry == path)
    }

    fn is_ordered(&self, path: &str) -> bool {
        self.ordered.iter().any(|entry| entry == shown(path))
    }
}

fn field<'v>(path: &str, is_right: Option<bool>, wanted: &'v Value, given: &'v Value) -> Field<'v> {
    let result = match is_right {
        Some(true) => FieldResult::Right,
        Some(false) if given.is_null() => FieldResult::Missing,
        Some(false) => FieldResult::Wrong,
        None => FieldResult::Unknown,
    };
    Field {
        path: shown(path).to_owned(),
        result,
        wanted,
        given,
    }
}

/// A float prints with no exponent and no `.0`, and so as the integer that it equals. Adding 0 turns -0 into 0.
fn plain(number: &Number) -> String {
    match number.as_f64().filter(|_| number.is_f64()) {
        Some(float) => (float + 0.0).to_string(),
        None => number.to_string(),
    }
}

/// The grade of an answer with these fields, where the reference is known to be right.
pub fn grade_of_fields(fields: &[Field]) -> Grade {
    let has = |result| fields.iter().any(|field| field.result == result);
    match (has(FieldResult::Wrong), has(FieldResult::Missing)) {
        (false, true) if has(FieldResult::Right) => Grade::Partial,
        (false, false) if has(FieldResult::Unknown) || fields.is_empty() => Grade::Ungraded,
        (false, false) => Grade::Correct,
        _ => Grade::Wrong,
    }
}
