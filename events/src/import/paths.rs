//! The paths in a record, and what each holds.

use serde_json::Value;

use super::value::{decoded, items};

const MOST_NAMED: usize = 20;
const MOST_SEARCHED: usize = 200;
const DEEPEST: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holds {
    Messages,
    Sentence,
    Word,
    Number,
    Other,
}

/// A long key, or a sentence, may be logged text, which a report never quotes.
pub(super) fn is_name(key: &str) -> bool {
    key.len() <= 48 && key.split(' ').count() <= 2 && !key.contains(char::is_control)
}

/// Each path that `--map` could take, with what is there.
pub(super) fn paths(record: &Value) -> Vec<(String, Holds)> {
    let mut found = Vec::new();
    walk(record, String::new(), DEEPEST, &mut found);
    found
}

fn walk(value: &Value, path: String, room: usize, found: &mut Vec<(String, Holds)>) {
    if found.len() >= MOST_SEARCHED {
        return;
    }
    let value = decoded(value);
    let holds = match &*value {
        list if items(list)
            .first()
            .is_some_and(|first| first["role"].is_string()) =>
        {
            Holds::Messages
        }
        Value::Array(all) if room > 0 && all.first().is_some_and(Value::is_object) => {
            return walk(&all[0], format!("{path}[]"), room - 1, found);
        }
        Value::Object(all) if room > 0 && !all.is_empty() => {
            let dot = if path.is_empty() { "" } else { "." };
            for (name, inner) in all.iter().filter(|(name, _)| is_name(name)) {
                walk(inner, format!("{path}{dot}{name}"), room - 1, found);
            }
            return;
        }
        Value::String(text) if text.trim().contains(' ') || !text.is_ascii() => Holds::Sentence,
        Value::String(text) if !text.is_empty() => Holds::Word,
        Value::Number(_) => Holds::Number,
        _ => Holds::Other,
    };
    if !path.is_empty() {
        found.push((path, holds));
    }
}

/// A record's paths, for a message. If there are too many, those that hold text are named.
pub(super) fn names(record: &Value) -> String {
    let mut paths = paths(record);
    if paths.len() > MOST_NAMED {
        paths.sort_by_key(|&(_, holds)| holds as u8);
    }
    let quoted: Vec<_> = (paths.iter().take(MOST_NAMED))
        .map(|(path, _)| format!("`{path}`"))
        .collect();
    match quoted.is_empty() {
        true => "no names".into(),
        false => quoted.join(", "),
    }
}
