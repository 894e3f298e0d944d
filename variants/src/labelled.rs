//! Cuts `name: value` fields out of plain text, wherever on a line they stand.

use std::sync::LazyLock;

use regex::Regex;

/// A separator between fields. Values also contain commas, full stops and dashes, so those count
/// only when a field name follows.
static SEPARATOR: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let name = r"\**[\p{L}_][\w.#/-]{0,40}(?: [\w.#/()-]{1,40}){0,3}\** ?:(?:[^/]|$)";
    Regex::new(&format!(r"^(?:[;|]|(?:,|\t|\. | [-–—] ) *{name})")).ok()
});

const SEPARATORS: [char; 8] = [',', ';', '|', '\t', '.', '-', '–', '—'];
const OPENING: [char; 3] = ['(', '[', '{'];
const CLOSING: [char; 3] = [')', ']', '}'];

/// The text without the fields, or `None` if it has none of them.
pub(crate) fn without(fields: &[String], text: &str) -> Option<String> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut kept = String::new();
    let mut lines = text.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        let body = line.trim_end();
        match line_without(fields, body) {
            None => kept.push_str(line),
            Some(left) if !is_marker(&left) => kept.extend([left.trim_end(), &line[body.len()..]]),
            // The value is on the indented lines below.
            Some(_) if body.trim_end_matches('*').ends_with(':') => {
                let is_below = |next: &&str| !next.trim().is_empty() && indent(next) > indent(line);
                while lines.next_if(is_below).is_some() {}
            }
            Some(_) => {}
        }
    }
    if kept.len() == text.len() {
        return None;
    }
    if !text.ends_with('\n') {
        kept.truncate(kept.trim_end_matches(['\r', '\n']).len());
    }
    Some(kept)
}

/// Whether the text is only a list's bullet or number.
fn is_marker(text: &str) -> bool {
    let text = text.trim_matches(|c: char| c.is_whitespace() || "-*•|".contains(c));
    let number = text.strip_suffix(['.', ')']);
    text.is_empty() || number.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
}

fn line_without(fields: &[String], line: &str) -> Option<String> {
    let (mut kept, mut rest, mut open) = (String::new(), line, 0_usize);
    while let Some((before, after)) = rest.split_once(':') {
        kept.push_str(before);
        open += before.matches(OPENING).count();
        open = open.saturating_sub(before.matches(CLOSING).count());
        rest = after;
        let Some(start) = fields.iter().find_map(|field| label_start(&kept, field)) else {
            kept.push(':');
            continue;
        };
        kept.truncate(start);
        rest = &after[value_end(after, open > 0)..];
        // Remove one separator with the field: the comma before it, or else the separator after it.
        let lead = kept.trim_end_matches(' ');
        match rest.trim_start_matches(' ').strip_prefix(SEPARATORS) {
            Some(next) if !lead.ends_with(',') => rest = next.trim_start(),
            _ => {
                let lead = lead.strip_suffix(|c| c != '.' && SEPARATORS.contains(&c));
                kept.truncate(lead.map_or(kept.len(), |lead| lead.trim_end().len()));
            }
        }
    }
    (kept.len() + rest.len() < line.len()).then(|| kept + rest)
}

/// If `text` ends with the label `field`, in any case or in bold, the byte at which the label
/// starts.
fn label_start(text: &str, field: &str) -> Option<usize> {
    let mut letters = text.trim_end_matches([' ', '*']).chars();
    for wanted in field.chars().rev() {
        (letters.next_back()).filter(|letter| letter.to_lowercase().eq(wanted.to_lowercase()))?;
    }
    let before = letters.as_str().trim_end_matches('*');
    let lead = before.trim_end_matches(|c: char| c != '\t' && c.is_whitespace());
    let is_spaced = lead.len() < before.len();
    let is_whole = matches!(lead.trim_start(), "" | "-")
        || lead.ends_with([',', ';', '|', '\t', '•'])
        || lead.ends_with(OPENING)
        || (is_spaced && lead.ends_with(['.', ':', '-', '–', '—', '*', ')', ']']));
    is_whole.then_some(before.len())
}

/// Where the value that `text` starts with ends: at a separator, or at the bracket that encloses it.
fn value_end(text: &str, is_enclosed: bool) -> usize {
    let quoted = text.trim_start().strip_prefix('"');
    let unquoted = quoted
        .and_then(|quoted| quoted.split_once('"'))
        .map_or(text, |parts| parts.1);
    let mut depth = 0_usize;
    for (at, letter) in unquoted.char_indices() {
        let rest = &unquoted[at..];
        let ends = match letter {
            _ if OPENING.contains(&letter) => {
                depth += 1;
                false
            }
            _ if CLOSING.contains(&letter) => {
                let ends = depth == 0 && is_enclosed;
                depth = depth.saturating_sub(1);
                ends
            }
            _ if depth > 0 || letter.is_alphanumeric() => false,
            _ => SEPARATOR
                .as_ref()
                .is_some_and(|separator| separator.is_match(rest)),
        };
        if ends {
            return text[..text.len() - rest.len()].trim_end().len();
        }
    }
    text.len()
}
