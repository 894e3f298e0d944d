//! The keys of a record in a team's own layout that went nowhere. One of them may hold a part of
//! the prompt, or the right answer.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::import::mapping::Mapping;
use crate::import::paths::is_name;
use crate::import::score::yes_is_complaint;
use crate::import::shapes::Prompt;
use crate::import::value::{Found, decoded, is_given};
use crate::table::key;

/// The record's own unread keys, and those beside each step of a mapped path.
pub(super) fn paths(
    record: &Value,
    found: &Found,
    used: &[&str],
    mapping: &Mapping,
    is_event: bool,
) -> BTreeSet<String> {
    let mut search = Search {
        found,
        mapped: mapping
            .paths()
            .iter()
            .map(|steps| Mapped::new(steps))
            .collect(),
        unread: BTreeSet::new(),
    };
    for (name, value) in record.as_object().into_iter().flatten() {
        let loose = key(name);
        let is_read = used.contains(&&*loose)
            || ["usage", "params"].contains(&&*loose)
            || (is_event && ["format", "scores"].contains(&&*loose))
            || yes_is_complaint(name).is_some();
        if !is_read && is_name(name) && !search.is_taken(name, value) && !is_setting(name, value) {
            search.add(name.clone(), value);
        }
    }
    search.unread
}

fn is_setting(name: &str, value: &Value) -> bool {
    let mut prompt = Prompt::default();
    prompt.add_settings(&[(name, value.clone())].into_iter().collect());
    !prompt.params.is_empty() || !prompt.tools.is_empty()
}

struct Mapped {
    /// The path's names, without letter case or punctuation.
    names: String,
    /// Whether it takes one item of a list, and so leaves the others.
    has_index: bool,
}

impl Mapped {
    fn new(steps: &[String]) -> Self {
        let is_index = |step: &String| step.parse::<i64>().is_ok();
        Self {
            names: steps
                .iter()
                .filter(|step| !is_index(step))
                .map(|step| key(step))
                .collect(),
            has_index: steps.iter().any(is_index),
        }
    }
}

struct Search<'a> {
    found: &'a Found,
    mapped: Vec<Mapped>,
    unread: BTreeSet<String>,
}

impl Search<'_> {
    fn is_taken(&self, path: &str, value: &Value) -> bool {
        !is_given(value)
            || self.found.values().any(|taken| taken == value)
            || (self.mapped.iter()).any(|mapped| !mapped.has_index && mapped.names == key(path))
    }

    /// Adds a value that was not taken whole, or else its parts if a mapped path leads into it.
    fn add(&mut self, path: String, value: &Value) {
        let names = key(&path);
        let is_entered = self
            .mapped
            .iter()
            .any(|mapped| mapped.names.starts_with(&names));
        let value = decoded(value);
        let parts: Vec<(String, &Value)> = match &*value {
            Value::Object(fields) if is_entered => {
                (fields.iter().filter(|(name, _)| is_name(name)))
                    .map(|(name, inner)| (format!("{path}.{name}"), inner))
                    .collect()
            }
            Value::Array(all) if is_entered => {
                all.iter().map(|item| (format!("{path}[]"), item)).collect()
            }
            _ => return self.unread.extend([path]),
        };
        for (path, part) in parts {
            if !self.is_taken(&path, part) {
                self.add(path, part);
            }
        }
    }
}
