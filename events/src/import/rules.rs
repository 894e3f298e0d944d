//! `--map` rules, which say where fields are and may split a record's list into events.

use std::str::FromStr;

use serde_json::{Map, Value};

use super::error::ImportError;
use super::fields::{FIELDS, holds, is_name_of};
use super::paths::names;
use super::shapes::{is_message, is_part};
use super::value::{Found, decoded, items};
use crate::table::key;

/// One `--map FIELD=PATH`.
#[derive(Clone, Debug)]
pub struct Rule {
    pub(super) field: String,
    pub(super) path: String,
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (field, path) = (text.split_once('='))
            .map(|(field, path)| (field.trim(), path.trim()))
            .filter(|(_, path)| !path.is_empty())
            .ok_or("write FIELD=PATH, as in question=request.text")?;
        let names: Vec<&str> = FIELDS.iter().map(|(name, _)| *name).collect();
        let is_label = (field.strip_prefix("labels.")).is_some_and(|name| !name.is_empty());
        if !is_label && !names.contains(&field) {
            let names = names.join(", ");
            return Err(format!("the field is one of {names} or labels.NAME"));
        }
        let (field, path) = (field.into(), path.into());
        Ok(Self { field, path })
    }
}

impl Rule {
    /// The names and indexes in its path.
    pub(super) fn steps(&self) -> Vec<String> {
        dotted(&self.path).split('.').map(String::from).collect()
    }

    pub(super) fn value_in(&self, record: &Value) -> Option<Value> {
        (child(record, &self.path).cloned()).or_else(|| follow(record, &dotted(&self.path)))
    }
}

type Sink<'a> = dyn FnMut(Value, Found) -> Result<(), ImportError> + 'a;

pub(super) struct Rules {
    rules: Vec<Rule>,
    was_found: Vec<bool>,
    first_names: Option<String>,
}

impl Rules {
    pub fn new(rules: &[Rule]) -> Self {
        Self {
            rules: rules.to_vec(),
            was_found: vec![false; rules.len()],
            first_names: None,
        }
    }

    /// Gives `sink` the record with its mapped fields. If the question is in a list, it gives each
    /// item of that list as a record.
    pub fn apply(&mut self, record: Value, sink: &mut Sink<'_>) -> Result<(), ImportError> {
        self.first_names.get_or_insert_with(|| names(&record));
        let rules: Vec<_> = self.rules.iter().cloned().enumerate().collect();
        self.apply_within(record, &rules, Found::new(), sink)
    }

    fn apply_within(
        &mut self,
        record: Value,
        rules: &[(usize, Rule)],
        mut found: Found,
        sink: &mut Sink<'_>,
    ) -> Result<(), ImportError> {
        let list = list_of_events(&record, rules);
        let mut inner = Vec::new();
        for (index, rule) in rules {
            let dotted = dotted(&rule.path);
            let rest = list
                .as_ref()
                .and_then(|(prefix, _)| dotted.strip_prefix(prefix));
            if let Some(rest) = rest {
                let (field, path) = (rule.field.clone(), rest.into());
                inner.push((*index, Rule { field, path }));
            } else if let Some(value) = rule.value_in(&record) {
                self.was_found[*index] = true;
                if holds(&rule.field, &value) {
                    found.entry(rule.field.clone()).or_insert(value);
                }
            }
        }
        let Some((_, list)) = list else {
            return sink(record, found);
        };
        let shared = shared_fields(record);
        for item in items(&decoded(&list)) {
            let mut fields = shared.clone();
            fields.extend(decoded(item).as_object().cloned().unwrap_or_default());
            self.apply_within(fields.into(), &inner, found.clone(), sink)?;
        }
        Ok(())
    }

    pub fn check_all_found(&self) -> Result<(), ImportError> {
        let missed = (self.rules.iter().zip(&self.was_found)).find(|(_, was_found)| !**was_found);
        match (missed, &self.first_names) {
            (Some((Rule { field, path }, _)), Some(names)) => Err(ImportError::NeverFound(
                format!("{field}={path}"),
                names.clone(),
            )),
            _ => Ok(()),
        }
    }
}

/// The first list in the question's path, and the path up to its items. A list whose items are
/// messages is one prompt.
fn list_of_events(record: &Value, rules: &[(usize, Rule)]) -> Option<(String, Value)> {
    let rule_for = |field: &&str| {
        rules
            .iter()
            .map(|(_, rule)| rule)
            .find(|rule| rule.field == *field)
    };
    let rule = ["question", "messages"].iter().find_map(rule_for)?;
    let path = dotted(&rule.path);
    let (outer, _) = path.split_once(".*.")?;
    let values = rule.value_in(record)?;
    let one = decoded(items(&values).first()?);
    let list = follow(record, outer).filter(|_| !is_message(&one) && !is_part(&one))?;
    Some((format!("{outer}.*."), list))
}

/// What a list's items take from the record around them: its plain values, except its id.
fn shared_fields(record: Value) -> Map<String, Value> {
    let Value::Object(mut fields) = record else {
        return Map::new();
    };
    let is_shared = |name: &str, value: &Value| {
        is_name_of("tools", name)
            || !(is_name_of("id", name) || decoded(value).is_array() || decoded(value).is_object())
    };
    fields.retain(|name, value| is_shared(&key(name), value));
    fields
}

/// `$.a[0].b` and `a[].b` as `a.0.b` and `a.*.b`.
fn dotted(path: &str) -> String {
    let path = path.replace("[]", ".*").replace('[', ".").replace(']', "");
    let path = path.strip_prefix("$.").unwrap_or(&path);
    path.trim_start_matches('.').into()
}

fn child<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    match value {
        Value::Object(fields) => fields.get(name).or_else(|| {
            let is_name = |candidate: &&String| {
                candidate.contains('.') == name.contains('.') && key(candidate) == key(name)
            };
            fields.get(fields.keys().find(is_name)?)
        }),
        Value::Array(items) => match name.strip_prefix('-') {
            Some(back) => items.get(items.len().checked_sub(back.parse().ok()?)?),
            None => items.get(name.parse::<usize>().ok()?),
        },
        _ => None,
    }
}

/// Follows a path, through JSON held in strings and through keys that have dots of their own.
fn follow(value: &Value, path: &str) -> Option<Value> {
    let value = decoded(value);
    if let (Some(rest), Some(items)) = (path.strip_prefix("*."), value.as_array()) {
        return Some(items.iter().filter_map(|item| follow(item, rest)).collect());
    }
    if let Some(whole) = child(&value, path) {
        return Some(whole.clone());
    }
    (path.match_indices('.'))
        .find_map(|(at, _)| follow(child(&value, &path[..at])?, &path[at + 1..]))
}
