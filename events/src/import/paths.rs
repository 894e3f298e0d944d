//! The paths in a record, and a guess at which of them hold its question and its answer.

use serde_json::Value;

use super::value::{decoded, items};
use crate::table::key;

const MOST_NAMED: usize = 20;
const MOST_SEARCHED: usize = 200;
const DEEPEST: usize = 8;
const QUESTIONS: &[&str] = &[
    "question", "query", "ask", "prompt", "user", "input", "request",
];
const ANSWERS: &[&str] = &[
    "answer",
    "reply",
    "completion",
    "assistant",
    "output",
    "response",
];

#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Messages,
    Sentence,
    Word,
    Other,
}

/// A long key, or a sentence, may be logged text, which a report never quotes.
pub(super) fn is_name(key: &str) -> bool {
    key.len() <= 48 && key.split(' ').count() <= 2 && !key.contains(char::is_control)
}

/// Each path that `--map` could take, with what is there.
fn paths(record: &Value) -> Vec<(String, Holds)> {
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

/// Rules for `--map` to start from, or none if the record has no two texts.
pub(super) fn suggested_rules(record: &Value) -> Vec<String> {
    let mut paths = paths(record);
    paths.retain(|&(_, holds)| holds != Holds::Other);
    let mut take = |words: &[&str], others: &[&str], first: Holds| {
        let rank = |(path, holds): &(String, Holds)| {
            let name = key(path);
            let is_named = |words: &[&str]| words.iter().any(|word| name.contains(word));
            (
                is_named(others) && !is_named(words),
                *holds != first,
                *holds == Holds::Word,
                !is_named(words),
                is_named(others),
            )
        };
        let best = (0..paths.len()).min_by_key(|&index| rank(&paths[index]))?;
        Some(paths.remove(best))
    };
    match (
        take(QUESTIONS, ANSWERS, Holds::Messages),
        take(ANSWERS, QUESTIONS, Holds::Sentence),
    ) {
        (Some((question, Holds::Messages)), None | Some((_, Holds::Word))) => {
            vec![format!("messages={question}")]
        }
        (Some((question, _)), Some((answer, _))) => {
            vec![format!("question={question}"), format!("answer={answer}")]
        }
        _ => Vec::new(),
    }
}
