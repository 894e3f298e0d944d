//! Finds the prompt lines that a candidate lacks. A line's shape is its text with values masked.
//!
//! A summary must hold no logged text. So a shape is named only if so many conversations share it
//! that it must belong to the application's template.

use std::collections::{HashMap, HashSet};

use reenact_events::{Event, seeded};
use reenact_records::{ComparedRow, Shape};
use reenact_wire::Role;
use serde_json::Value;

use crate::sample::conversation_hash;

const MASK: &str = "…";
/// A shape is named only if at least this many conversations have it.
const FEWEST_SHARING: u32 = 5;
/// A field's name must be in one conversation of 20. Other lines keep their words, so they must be
/// in one of 2.
const FIELD_RARITY: u32 = 20;
const PROSE_RARITY: u32 = 2;
const MOST_SHAPES: usize = 200;
const MOST_SHAPE_CHARS: usize = 100;
const MOST_NAME_WORDS: usize = 4;
const MOST_NAME_CHARS: usize = 40;

/// One shape in one prompt.
struct Line {
    shape: String,
    place: &'static str,
    is_field: bool,
    count: u32,
}

/// A prompt's shapes, by their hashes.
#[derive(Default)]
struct Prompt(HashMap<u64, Line>);

impl Prompt {
    fn of(event: &Event) -> Self {
        let mut prompt = Self::default();
        for message in event.prompt().iter().chain(event.steps()) {
            match message.role {
                Role::System | Role::Developer => prompt.add_text(&message.text(), "system prompt"),
                Role::User => prompt.add_text(&message.text(), "user message"),
                _ => {}
            }
            for result in message.tool_results() {
                prompt.add_text(&result.text, "tool result");
            }
        }
        prompt
    }

    fn add_text(&mut self, text: &str, place: &'static str) {
        if self.add_json(text, place) {
            return;
        }
        for line in text.lines() {
            if !self.add_json(line, place) {
                self.add_line(line, place);
            }
        }
    }

    /// Adds a JSON text's fields as if they were lines. Returns false if the text is not JSON.
    fn add_json(&mut self, text: &str, place: &'static str) -> bool {
        let json = text.trim_start().starts_with(['{', '[']);
        let json = json.then(|| serde_json::from_str(text).ok()).flatten();
        json.map(|json| self.add_value(None, &json, place))
            .is_some()
    }

    fn add_value(&mut self, key: Option<&str>, value: &Value, place: &'static str) {
        match (value, key) {
            (Value::Object(fields), _) => {
                (fields.iter()).for_each(|(key, value)| self.add_value(Some(key), value, place));
            }
            (Value::Array(items), _) => items
                .iter()
                .for_each(|item| self.add_value(key, item, place)),
            (Value::String(text), _) if text.contains('\n') || key.is_none() => {
                text.lines().for_each(|line| self.add_line(line, place));
            }
            (Value::String(text), _) if is_blank(text) => {}
            (Value::Null, _) | (_, None) => {}
            (_, Some(key)) => self.add(format!("\"{}\": {MASK}", masked(key)), true, place),
        }
    }

    fn add_line(&mut self, line: &str, place: &'static str) {
        let line = line.trim().trim_start_matches(['-', '*', '•', ' ']);
        match field(line) {
            // A field with no value counts as missing.
            Some((_, value)) if is_blank(value) => {}
            Some((name, _)) => self.add(format!("{} {MASK}", masked(name)), true, place),
            None => self.add(masked(line), false, place),
        }
    }

    fn add(&mut self, shape: String, is_field: bool, place: &'static str) {
        if shape.contains(char::is_alphabetic) {
            let line = self.0.entry(seeded(0, &[&shape])).or_insert(Line {
                shape,
                place,
                is_field,
                count: 0,
            });
            line.count += 1;
        }
    }

    /// The shapes that `other` has fewer of.
    fn lost_in<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = u64> + 'a {
        let left = |hash| other.0.get(hash).map_or(0, |line| line.count);
        let lost = (self.0.iter()).filter(move |(hash, line)| left(*hash) < line.count);
        lost.map(|(&hash, _)| hash)
    }
}

/// The name, with its `:` or `=`, and the value of a line such as `SKU: B-7`.
fn field(line: &str) -> Option<(&str, &str)> {
    let (at, mark) = line.char_indices().find(|(_, c)| ":=：".contains(*c))?;
    let (name, value) = line.split_at(at + mark.len_utf8());
    let is_short = name.chars().count() <= MOST_NAME_CHARS
        && line[..at].split_whitespace().count() <= MOST_NAME_WORDS;
    let is_within_value =
        line[..at].ends_with(char::is_numeric) && value.starts_with(char::is_numeric);
    (is_short && !is_within_value && !value.starts_with("//")).then_some((name, value))
}

fn is_blank(value: &str) -> bool {
    let value = value.trim().trim_matches(['"', ',']);
    ["", "none", "null", "undefined"]
        .iter()
        .any(|blank| blank.eq_ignore_ascii_case(value))
}

/// Masks each run of words that hold a digit, an address or a long token, keeping a closing `:`.
fn masked(text: &str) -> String {
    let is_value = |word: &str| {
        word.contains(char::is_numeric)
            || word.contains(['@', '/'])
            || (word.is_ascii() && word.len() > 24)
    };
    let words = text.split_whitespace();
    let mut words: Vec<&str> = words
        .map(|word| if is_value(word) { MASK } else { word })
        .collect();
    words.dedup_by(|a, b| *a == MASK && *b == MASK);
    let closing = text.ends_with(':') && words.last() == Some(&MASK);
    words.join(" ") + if closing { ":" } else { "" }
}

/// Counts shapes over the pairs of two logs.
#[derive(Default)]
pub struct ShapeCounts {
    /// For each shape, the number of conversations that have it and of pairs that lose it.
    counts: HashMap<u64, (u32, u32)>,
    /// The text of the shapes that are common enough to be named.
    shared: HashMap<u64, Line>,
    conversations: HashSet<u64>,
}

impl ShapeCounts {
    pub fn add(&mut self, baseline: &Event, candidate: &Event) {
        let prompt = Prompt::of(baseline);
        for hash in prompt.lost_in(&Prompt::of(candidate)) {
            self.counts.entry(hash).or_default().1 += 1;
        }
        if !self.conversations.insert(conversation_hash(baseline)) {
            return;
        }
        for (hash, line) in prompt.0 {
            let sharing = &mut self.counts.entry(hash).or_default().0;
            *sharing += 1;
            if *sharing == FEWEST_SHARING {
                self.shared.insert(hash, line);
            }
        }
    }

    /// The common shapes that some pair lost, most often lost first.
    pub fn finish(self) -> (Shapes, Vec<Shape>) {
        let conversations = self.conversations.len() as u64;
        let lost = self.shared.into_iter().filter_map(|(hash, line)| {
            let &(sharing, lost) = self.counts.get(&hash)?;
            let rarity = if line.is_field {
                FIELD_RARITY
            } else {
                PROSE_RARITY
            };
            let is_common = u64::from(sharing) * u64::from(rarity) >= conversations;
            (is_common && lost > 0).then_some((lost, hash, line))
        });
        let mut lost: Vec<_> = lost.collect();
        lost.sort_by(|a, b| b.0.cmp(&a.0).then_with(|| a.2.shape.cmp(&b.2.shape)));
        lost.truncate(MOST_SHAPES);
        let places = lost
            .iter()
            .zip(0..)
            .map(|(shape, at)| (shape.1, at))
            .collect();
        let shapes = lost.into_iter().map(|(_, _, line)| {
            let shape = match line.shape.char_indices().nth(MOST_SHAPE_CHARS) {
                Some((end, _)) => format!("{}{MASK}", &line.shape[..end]),
                None => line.shape,
            };
            Shape::new(shape, line.place.to_owned())
        });
        (Shapes(places), shapes.collect())
    }
}

/// Each named shape's index in the study, by its hash.
#[derive(Debug, Default)]
pub struct Shapes(HashMap<u64, u32>);

impl Shapes {
    /// What the candidate's prompt lacks.
    pub fn lost(&self, baseline: &Event, candidate: &Event) -> ComparedRow {
        let mut row = ComparedRow::default();
        for hash in Prompt::of(baseline).lost_in(&Prompt::of(candidate)) {
            match self.0.get(&hash) {
                Some(&place) => row.vanished.push(place),
                None => row.lost_other_lines = true,
            }
        }
        row.vanished.sort_unstable();
        row
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    fn shapes(text: &str) -> Vec<String> {
        let mut prompt = Prompt::default();
        prompt.add_text(text, "tool result");
        let mut shapes: Vec<_> = prompt.0.into_values().map(|line| line.shape).collect();
        shapes.sort();
        shapes
    }

    #[test]
    fn values_are_masked() {
        for (text, expected) in [
            ("  - SKU: B-7\r\n", &["SKU: …"][..]),
            ("Owner = Ann Lee", &["Owner = …"]),
            ("Document 12: the terms", &["Document …: …"]),
            ("Open from 9:30 until 5", &["Open from … until …"]),
            ("Write to ann@example.com today", &["Write to … today"]),
            ("SKU: None\nSKU:\n---", &[]),
            (
                r#"[{"sku":"B-7","note":null,"at":{"bay":4}}]"#,
                &["\"bay\": …", "\"sku\": …"],
            ),
        ] {
            assert_eq!(shapes(text), expected, "{text}");
        }
    }
}
