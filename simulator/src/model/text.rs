//! How the models read: words, facts and statements.

use std::collections::BTreeSet;

use serde_json::Value;

pub(super) type Terms = BTreeSet<String>;

/// Sorted, for binary search.
const COMMON_WORDS: &[&str] = &[
    "about", "all", "also", "and", "any", "are", "but", "can", "could", "did", "does", "for",
    "from", "get", "give", "has", "have", "how", "its", "know", "like", "look", "many", "much",
    "need", "not", "one", "our", "please", "send", "tell", "thank", "thanks", "that", "the",
    "their", "them", "there", "they", "this", "was", "were", "what", "when", "where", "which",
    "who", "will", "with", "would", "you", "your",
];

pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// A statement is read no further than this many characters.
const STATEMENT_CHARS: usize = 400;

/// Words, with figures and identifiers such as `$1,250.00` and `B-7` kept whole.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"-_.,:/$€£%".contains(c))
        .map(|word| word.trim_matches(['-', '_', '.', ',', ':', '/']))
        .filter(|word| word.chars().any(char::is_alphanumeric))
}

pub(super) fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// A quick test for skipping long prose with no figure or name in it.
pub(super) fn may_hold_facts(line: &str) -> bool {
    has_digit(line)
        || line
            .as_bytes()
            .windows(3)
            .any(|bytes| matches!(bytes, [b'a'..=b'z' | b',' | b':', b' ', b'A'..=b'Z']))
}

pub(super) fn is_keyword(word: &str) -> bool {
    has_digit(word)
        || (word.len() > 2 && COMMON_WORDS.binary_search(&&*word.to_lowercase()).is_err())
}

/// What a text is about: its keywords, with `snake_case` names split and plurals folded.
pub(super) fn topics(text: &str) -> Terms {
    words(text)
        .flat_map(|word| word.split('_'))
        .filter(|word| is_keyword(word))
        .map(|word| plain(word).trim_end_matches('s').to_owned())
        .collect()
}

/// A word without the differences that leave its value alone: `$1,250.00` is `1250`.
pub(super) fn plain(word: &str) -> String {
    let word = word.to_lowercase().replace(['$', '€', '£', '%', ','], "");
    match word.split_once('.') {
        Some((whole, fraction)) if fraction.bytes().all(|byte| byte.is_ascii_digit()) => {
            let fraction = fraction.trim_end_matches('0');
            let point = if fraction.is_empty() { "" } else { "." };
            format!("{whole}{point}{fraction}")
        }
        _ => word,
    }
}

/// A statement's figures and identifiers, and its capitalised words after the first.
pub(super) fn fact_words(statement: &str) -> impl Iterator<Item = &str> {
    words(statement).enumerate().filter_map(|(index, word)| {
        let name = index > 0 && word.len() > 1 && word.starts_with(char::is_uppercase);
        (name || has_digit(word)).then_some(word)
    })
}

pub(super) fn first_chars(text: &str, count: usize) -> &str {
    text.char_indices()
        .nth(count)
        .map_or(text, |(end, _)| &text[..end])
}

/// A text's sentences, with each value of any JSON in it made a sentence of its own.
pub(super) fn statements(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    if let Ok(json) = serde_json::from_str(text) {
        describe("result", &json, &mut found);
        return found;
    }
    for line in text.lines() {
        let labelled_json = line
            .find(['{', '['])
            .and_then(|start| Some((&line[..start], serde_json::from_str(&line[start..]).ok()?)));
        match labelled_json {
            Some((label, json)) => {
                found.extend(sentences(label));
                describe("result", &json, &mut found);
            }
            None => found.extend(sentences(line)),
        }
    }
    found
}

fn sentences(line: &str) -> impl Iterator<Item = String> {
    line.split_inclusive(". ")
        .map(|sentence| first_chars(untagged(sentence), STATEMENT_CHARS).to_owned())
        .filter(|sentence| !sentence.is_empty())
}

/// A sentence without the markup that opens or closes its passage.
fn untagged(sentence: &str) -> &str {
    let opened = sentence
        .strip_prefix('<')
        .and_then(|tag| tag.split_once('>'));
    let rest = opened.map_or(sentence, |(_, rest)| rest);
    rest.split_once("</").map_or(rest, |(text, _)| text).trim()
}

fn describe(key: &str, json: &Value, found: &mut Vec<String>) {
    let sentence = |value: &str| {
        let key = first_chars(key, STATEMENT_CHARS).replace('_', " ");
        format!("The {key} is {}.", value.trim_end_matches('.'))
    };
    match json {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, value)| describe(key, value, found)),
        Value::Array(items) => items.iter().for_each(|item| describe(key, item, found)),
        Value::String(prose) if prose.contains(". ") || prose.contains('\n') => {
            found.extend(prose.lines().flat_map(sentences));
        }
        Value::String(value) => found.push(sentence(first_chars(value, STATEMENT_CHARS))),
        Value::Number(value) => found.push(sentence(&value.to_string())),
        Value::Bool(_) | Value::Null => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_words_are_sorted() {
        assert!(COMMON_WORDS.is_sorted());
    }

    #[test]
    fn spellings_of_one_value_agree() {
        assert_eq!(
            ["$1,250.00", "1250", "12.50%", "100", "B-7"].map(plain),
            ["1250", "1250", "12.5", "100", "b-7"]
        );
    }

    #[test]
    fn json_after_a_label_becomes_sentences() {
        assert_eq!(
            statements("It costs $1.50. Buy it.\nResult: {\"a\":{\"in_stock\":[4,5]}}"),
            [
                "It costs $1.50.",
                "Buy it.",
                "Result:",
                "The in stock is 4.",
                "The in stock is 5."
            ]
        );
    }
}
