//! Learns which keys and values of a log's answers are names, and which are data.
//!
//! Rows and summaries hold no logged text, so only names may appear in them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::read::{is_label, label_key, label_text};

/// The path of an answer that is a label.
pub const LABEL: &str = "label";
/// Stands for a value that is not among its field's labels.
pub const OTHER_LABEL: &str = "(other)";
/// Stands for a value that is null or absent.
pub const NO_LABEL: &str = "(none)";
/// Stands in a path for a key that is data.
const ANY_KEY: &str = "*";
const LONGEST_NAME: usize = 64;
const MOST_ANSWER_LABELS: usize = 200;
const MOST_FIELD_LABELS: usize = 30;

/// The paths and labels of a log's answers.
#[derive(Debug, Default)]
pub struct Layout {
    paths: BTreeSet<String>,
    /// The objects whose keys are mostly data.
    maps: HashSet<String>,
    /// For each path with a closed set of values, their first spellings by their keys.
    labels: HashMap<String, HashMap<String, String>>,
}

/// A value, with the number of the event that it came from.
type Seen<'a> = (usize, &'a Value);

impl Layout {
    /// Learns from answers, each with the number of its event. A label is a JSON string. `declared`
    /// holds the keys that a schema or a setting names.
    pub fn learn(answers: &[Seen], declared: &HashSet<String>) -> Self {
        let mut layout = Self::default();
        let (mut labels, json): (Vec<Seen>, Vec<Seen>) =
            answers.iter().partition(|(_, value)| value.is_string());
        let events = count_events(answers);
        layout.add("", &json, declared, events);
        if !labels.is_empty() {
            layout.paths.insert(LABEL.to_owned());
            // One log may give its labels in sentences, and those say nothing of the set.
            labels.retain(|(_, value)| value.as_str().is_some_and(is_label));
            layout.add_labels(LABEL, &labels, MOST_ANSWER_LABELS, 2);
        }
        layout
    }

    fn add(&mut self, path: &str, values: &[Seen], declared: &HashSet<String>, events: usize) {
        self.paths.insert(path.to_owned());
        self.add_labels(path, values, MOST_FIELD_LABELS, 3);
        let mut by_key: BTreeMap<&str, Vec<Seen>> = BTreeMap::new();
        let (mut objects, mut items) = (Vec::new(), Vec::new());
        for &(event, value) in values {
            match value {
                Value::Object(keys) => {
                    objects.push((event, value));
                    for (key, inner) in keys {
                        by_key.entry(key).or_default().push((event, inner));
                    }
                }
                Value::Array(list) => {
                    let records = list.iter().filter(|item| item.is_object());
                    items.extend(records.map(|item| (event, item)));
                }
                _ => {}
            }
        }
        let (holders, mut named, mut data) = (count_events(&objects), 0, Vec::new());
        for (key, inner) in by_key {
            if declared.contains(key) || is_name(key, count_events(&inner), holders, events) {
                named += inner.len();
                self.add(&joined(path, key), &inner, declared, events);
            } else {
                data.extend(inner);
            }
        }
        if data.len() > named {
            self.maps.insert(path.to_owned());
        }
        for (path, inner) in [(joined(path, ANY_KEY), data), (format!("{path}[]"), items)] {
            if !inner.is_empty() {
                self.add(&path, &inner, declared, events);
            }
        }
    }

    /// Names the values that recur in `least` events, if they make up a small closed set.
    fn add_labels(&mut self, path: &str, values: &[Seen], most: usize, least: usize) {
        let mut seen: HashMap<String, (String, HashSet<usize>)> = HashMap::new();
        let mut total = 0;
        for (event, value) in values.iter().filter(|(_, value)| !value.is_null()) {
            total += 1;
            if let Some(text) = text_of(value).filter(|text| is_label(text)) {
                let first = || (label_text(text).to_owned(), HashSet::new());
                let (_, events) = seen.entry(label_key(text)).or_insert_with(first);
                total -= usize::from(!events.insert(*event));
            }
        }
        seen.retain(|_, (_, events)| events.len() >= least);
        let covered: usize = seen.values().map(|(_, events)| events.len()).sum();
        // People's names are not written as `card_arrival` is, so such a set may be as large as any.
        let codes = seen.values().filter(|(name, _)| name.contains('_')).count();
        let most = if is_most(codes, seen.len()) {
            MOST_ANSWER_LABELS
        } else {
            most
        };
        if (2..=most).contains(&seen.len()) && is_most(covered, total) {
            let names = seen.into_iter().map(|(key, (name, _))| (key, name));
            self.labels.insert(path.to_owned(), names.collect());
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.paths.iter().map(|path| shown(path))
    }

    /// Whether this text is one of the labels that whole answers are.
    pub fn has_label(&self, text: &str) -> bool {
        (self.labels.get(LABEL)).is_some_and(|labels| labels.contains_key(&label_key(text)))
    }

    /// The name of a value, if its field has a closed set of labels.
    pub fn label(&self, path: &str, value: &Value) -> Option<&str> {
        let labels = self.labels.get(path)?;
        let name = text_of(value).and_then(|text| labels.get(&label_key(text)));
        Some(match name {
            Some(name) => name,
            None if value.is_null() => NO_LABEL,
            None => OTHER_LABEL,
        })
    }

    pub(super) fn is_map(&self, path: &str) -> bool {
        self.maps.contains(path)
    }

    /// The path of an object's key, with `*` in place of a key that is data.
    pub(super) fn child(&self, path: &str, key: &str) -> String {
        let named = Some(joined(path, key)).filter(|named| self.paths.contains(named));
        named.unwrap_or_else(|| joined(path, ANY_KEY))
    }
}

/// Whether these answers, one for each event, are labels from a small closed set.
pub fn is_closed_set(answers: &[Value]) -> bool {
    let mut layout = Layout::default();
    layout.add_labels(
        LABEL,
        &Vec::from_iter(answers.iter().enumerate()),
        MOST_ANSWER_LABELS,
        2,
    );
    !layout.labels.is_empty()
}

fn is_most(part: usize, whole: usize) -> bool {
    4 * part >= 3 * whole
}

/// Whether a key that `count` of the `holders` events have is a field's name. A rarer key must also
/// look like one.
fn is_name(key: &str, count: usize, holders: usize, events: usize) -> bool {
    let is_identifier = key.starts_with(|first: char| first.is_ascii_lowercase())
        && key
            .chars()
            .all(|letter| letter.is_ascii_alphabetic() || letter == '_');
    let is_common = count >= events.min(2) && 2 * count >= holders;
    let could_be = (1..=LONGEST_NAME).contains(&key.len())
        && !key.contains('@')
        && !key.starts_with(|first: char| first.is_ascii_digit());
    could_be && (is_common || is_identifier && count >= 3 && 20 * count >= holders)
}

fn count_events(values: &[Seen]) -> usize {
    HashSet::<usize>::from_iter(values.iter().map(|(event, _)| *event)).len()
}

fn text_of(value: &Value) -> Option<&str> {
    match value {
        Value::Bool(true) => Some("true"),
        Value::Bool(false) => Some("false"),
        _ => value.as_str(),
    }
}

fn joined(path: &str, key: &str) -> String {
    match path {
        "" => key.to_owned(),
        _ => format!("{path}.{key}"),
    }
}

/// The path of a whole answer is empty, so it is shown as `$`.
pub(super) fn shown(path: &str) -> &str {
    if path.is_empty() { "$" } else { path }
}
