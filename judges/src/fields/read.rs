//! Finds the JSON or the label in an answer.

use std::cell::LazyCell;

use reenact_wire::Message;
use regex::Regex;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

/// A logged answer with more other text than this is prose, unless the JSON is most of it.
const LONGEST_PREAMBLE: usize = 60;
const MOST_LABEL_WORDS: usize = 3;
const LONGEST_LABEL: usize = 60;

/// The longest object or list in a text, through any code fence or prose.
pub fn find_json(text: &str) -> Option<Value> {
    let text = after_thinking(text);
    let longest = longest_json(text, &|_| false).map(|(value, _)| value);
    longest.or_else(|| plain_list(text))
}

/// The same, except that a value which the prompt has too is taken only if there is no other. An
/// answer may quote the prompt's example of the format.
pub fn find_own_json(text: &str, prompt: &[Message]) -> Option<Value> {
    let bare = |text: &str| text.split_whitespace().collect::<String>();
    let prompt = LazyCell::new(|| String::from_iter(prompt.iter().map(|own| bare(&own.text()))));
    let own = longest_json(after_thinking(text), &|json| prompt.contains(&bare(json)));
    own.map(|(value, _)| value).or_else(|| find_json(text))
}

/// A list such as `[1, 2]` or `[]`. It could be a citation, so it must be the text's first bracket
/// and be set apart by a colon, a line break or a fence.
fn plain_list(text: &str) -> Option<Value> {
    let (lead, rest) = text.split_at(text.find(['{', '['])?);
    let is_set_apart = lead.trim_end_matches(' ').ends_with([':', '\n', '`']);
    is_set_apart.then(|| serde_json::from_str(&rest[..bracketed(rest)]).ok())?
}

/// The JSON of a text that is a JSON answer, as opposed to prose that quotes some.
pub fn json_answer(text: &str) -> Option<Value> {
    let text = after_thinking(text);
    let (value, length) = longest_json(text, &|_| false)?;
    let rest = text.len() - length;
    let ends_the_text = text
        .trim_end_matches(is_fence_or_space)
        .ends_with(['}', ']']);
    (rest <= length || rest <= LONGEST_PREAMBLE && ends_the_text).then_some(value)
}

fn after_thinking(text: &str) -> &str {
    let thought = text.trim_start().strip_prefix("<think>");
    let answer = thought.and_then(|rest| rest.split_once("</think>"));
    answer.map_or(text, |(_, answer)| answer).trim()
}

fn is_fence_or_space(letter: char) -> bool {
    letter == '`' || letter == '\u{feff}' || letter.is_whitespace()
}

fn longest_json(text: &str, is_quoted: &dyn Fn(&str) -> bool) -> Option<(Value, usize)> {
    let unfenced = text.trim_matches(is_fence_or_space);
    let unfenced = unfenced.trim_start_matches("json").trim_start();
    if unfenced.starts_with(['{', '['])
        && let Ok(value) = serde_json::from_str(unfenced)
    {
        return Some((value, text.len()));
    }
    let (mut best, mut rest): (Option<(Value, usize)>, _) = (None, text);
    while let Some(start) = memchr::memchr2(b'{', b'[', rest.as_bytes()) {
        let is_own_line = rest[..start].ends_with('\n');
        let is_fenced = rest[..start].trim_end().ends_with("```json");
        rest = &rest[start..];
        // Within a line of prose, `[1]` is a citation and `\boxed{3}` is mathematics.
        let opens_json = match rest[1..].trim_start().chars().next() {
            Some('"') => true,
            Some('{' | '[') => rest.starts_with('['),
            Some('}' | ']') => is_own_line,
            Some('\'') => rest.starts_with('{'),
            _ => is_own_line && is_fenced && rest.starts_with('['),
        };
        // All of a broken value is passed over, so that none of its parts is taken for the answer.
        let length = if opens_json { bracketed(rest) } else { 1 };
        if best.as_ref().is_none_or(|(_, longest)| length >= *longest)
            && let Ok(value) = serde_json::from_str(&rest[..length])
            && !is_quoted(&rest[..length])
        {
            best = Some((value, length));
        }
        rest = &rest[length..];
    }
    best
}

/// The length of the text up to the bracket that closes its first one, or else of all of it.
fn bracketed(text: &str) -> usize {
    let (mut depth, mut is_quoted, mut is_escaped) = (0_usize, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' if is_quoted => is_escaped = true,
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth <= 1 => return at + 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

/// What the pattern's last match captures, or all of that match if it captures nothing.
pub fn last_match<'t>(pattern: &Regex, text: &'t str) -> Option<&'t str> {
    let found = pattern.captures_iter(text).last()?;
    let group = found.iter().skip(1).flatten().next();
    Some(group.or(found.get(0))?.as_str())
}

/// One spelling for a text, whatever its case, its spacing and any final full stop.
pub(super) fn folded(text: &str) -> String {
    let words = Vec::from_iter(text.split_whitespace()).join(" ");
    let words = words.strip_suffix(['.', '。']).unwrap_or(&words);
    words.nfc().collect::<String>().to_lowercase()
}

/// A label without the quotation marks, brackets, emphasis or code fence round it.
pub fn label_text(text: &str) -> &str {
    let text = after_thinking(text);
    let fenced = text
        .strip_prefix("```")
        .and_then(|rest| rest.split_once('\n'));
    let is_mark = |letter: char| letter.is_whitespace() || "\"'`*[]“”".contains(letter);
    (fenced.map_or(text, |(_, inner)| inner))
        .trim_start_matches(is_mark)
        .trim_end_matches(|letter| is_mark(letter) || ".!。".contains(letter))
}

/// One spelling for a label. An underscore is a space, and a number such as `3.0` loses its needless zeros.
pub fn label_key(text: &str) -> String {
    let text = label_text(text);
    let is_decimal =
        text.contains('.') && text.parse::<f64>().is_ok() && !text.contains(['e', 'E']);
    match is_decimal {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => folded(&text.replace('_', " ")),
    }
}

/// Whether a text has the form of a label: a few plain words on one line.
pub fn is_label(text: &str) -> bool {
    let text = label_text(text);
    let is_plain = |letter: char| letter.is_alphanumeric() || " _-/&+?".contains(letter);
    (1..=LONGEST_LABEL).contains(&text.len())
        && text.split(' ').count() <= MOST_LABEL_WORDS
        && text.chars().all(is_plain)
}

/// The known label that a text is, or that it sets apart as in "Category: billing". It is `None` if
/// the text sets two apart.
pub fn marked_label(text: &str, is_known: impl Fn(&str) -> bool) -> Option<&str> {
    let text = label_text(text);
    if is_known(text) {
        return Some(text);
    }
    let lines = [text.lines().next(), text.lines().next_back()];
    let parts = lines.into_iter().flatten().flat_map(|line| {
        let after = [":", " is ", "'s "].map(|lead| Some(line.rsplit_once(lead)?.1));
        after.into_iter().flatten().chain([line])
    });
    let mut known = parts.map(label_text).filter(|part| is_known(part));
    let first = known.next()?;
    known
        .all(|other| label_key(other) == label_key(first))
        .then_some(first)
}
