//! Finds proper names by their capitals, ignoring capitals in headings and labels.

use std::ops::Range;

use super::language::Language;
use super::lexicon::{self, Keyword};
use super::scan::Scan;
use super::token::{Gap, Kind, Tokens};
use crate::hashing::HashSet;

/// Lower-case words that may stand inside a name.
const PARTICLES: [&str; 7] = ["of", "de", "da", "del", "van", "von", "la"];
/// Abbreviations whose full stop does not end a sentence.
const TITLES: [&str; 6] = ["mr", "mrs", "ms", "dr", "prof", "st"];
/// Capitalised abbreviations that are not names.
const ABBREVIATIONS: [&str; 6] = ["id", "ids", "pm", "fy", "faq", "sku"];
const MAX_LABEL_TOKENS: usize = 12;

/// The tokens of each name, in order.
pub(crate) fn names(scan: &Scan) -> Vec<Range<usize>> {
    let tokens = &scan.tokens;
    let mut free = vec![true; tokens.all.len()];
    scan.mentions
        .iter()
        .filter(|mention| !mention.incidental)
        .for_each(|mention| free[mention.run.clone()].fill(false));
    skip_layout(tokens, &mut free);
    let runs = capitalised_runs(tokens, &free);
    let inner = runs
        .iter()
        .flat_map(|run| run.start + usize::from(opens_sentence(tokens, run.start))..run.end);
    let known: HashSet<u64> = inner.map(|index| tokens.at(index).key).collect();
    runs.into_iter()
        .filter_map(|run| name_in(tokens, run, &known))
        .collect()
}

/// Takes headings, table headers and the labels before colons out of `free`.
fn skip_layout(tokens: &Tokens, free: &mut [bool]) {
    let count = tokens.all.len();
    let starts: Vec<usize> = (0..=count)
        .filter(|&index| tokens.at(index).gap == Gap::Line)
        .collect();
    for (number, pair) in starts.windows(2).enumerate() {
        let line = pair[0]..pair[1];
        let below = line.end..starts.get(number + 2).copied().unwrap_or(count);
        let ruled = below.len() >= 3
            && below
                .into_iter()
                .all(|index| tokens.at(index).is_any(&['|', '-', ':', '=']));
        let hashes = line
            .clone()
            .take_while(|&index| tokens.at(index).is('#'))
            .count();
        let hashed = hashes > 0 && !tokens.at(line.start + hashes).touches();
        if hashed || ruled || line.end < count && is_bold(tokens, line.clone()) {
            free[line].fill(false);
        } else if let Some(label) = label(tokens, line) {
            free[label].fill(false);
        }
    }
}

/// Whether a run is one stretch of bold text.
fn is_bold(tokens: &Tokens, run: Range<usize>) -> bool {
    let bytes = tokens.bytes(run);
    let part = |range: Range<usize>| tokens.text.get(range).unwrap_or_default();
    part(0..bytes.start).ends_with("**")
        && part(bytes.end..tokens.text.len()).starts_with("**")
        && !part(bytes).contains("**")
}

fn label(tokens: &Tokens, line: Range<usize>) -> Option<Range<usize>> {
    let start = line
        .clone()
        .find(|&index| tokens.at(index).kind == Kind::Word)?;
    let mut head = (start..line.end).take(MAX_LABEL_TOKENS);
    let colon = head.find(|&index| tokens.at(index).is(':') && !tokens.at(index + 1).touches())?;
    let title_case = (start..colon).map(|index| tokens.at(index)).all(|token| {
        token.kind != Kind::Word || token.capital || token.reads_any(&["of", "and", "per", "s"])
    });
    (title_case || is_bold(tokens, start..colon) || is_bold(tokens, start..colon + 1))
        .then_some(start..colon)
}

fn capitalised_runs(tokens: &Tokens, free: &[bool]) -> Vec<Range<usize>> {
    let capitalised = |index: usize| {
        let token = tokens.at(index);
        let inner_capital = || {
            token.kind == Kind::Word
                && tokens
                    .str(index)
                    .as_bytes()
                    .get(1)
                    .is_some_and(u8::is_ascii_uppercase)
        };
        free.get(index) == Some(&true)
            && (token.kind == Kind::Word && token.capital || inner_capital())
            && !token.reads("i")
            && !token.reads_any(&ABBREVIATIONS)
    };
    let links = |index: usize| {
        let (token, next) = (tokens.at(index), tokens.at(index + 1));
        token.is('&')
            || token.is('.') && is_middle_initial(tokens, index - 1)
            || token.is_any(&['-', '\'']) && token.touches() && next.touches()
            || token.reads_any(&PARTICLES)
    };
    let (mut runs, mut start) = (Vec::new(), 0);
    while let Some(first) = (start..free.len()).find(|&index| capitalised(index)) {
        let mut end = first + 1;
        while tokens.at(end).near() {
            if capitalised(end) {
                end += 1;
            } else if links(end) && tokens.at(end + 1).near() && capitalised(end + 1) {
                end += 2;
            } else {
                break;
            }
        }
        // "Flight Number: 12" is a label wherever it stands in its line.
        let labels = tokens.at(end).is(':')
            && tokens.at(end + 1).near()
            && tokens.before(first, 1).is_any(&[',', ':', ';', '-', '(']);
        if !labels {
            runs.push(first..end);
        }
        start = end;
    }
    runs
}

fn is_middle_initial(tokens: &Tokens, at: usize) -> bool {
    let before = tokens.before(at, 1);
    tokens.at(at).len() == 1
        && before.capital
        && !lexicon::is_common(before)
        && !lexicon::is_common(tokens.at(at + 2))
}

/// Whether grammar or layout would give the word at `at` a capital anyway.
fn opens_sentence(tokens: &Tokens, at: usize) -> bool {
    let before = tokens.before(at, 1);
    let after_title = before.is('.') && tokens.before(at, 2).reads_any(&TITLES);
    let inside =
        before.kind != Kind::Mark || before.is_any(&[',', ';', '&', '/', '(']) || after_title;
    !tokens.at(at).near() || !inside
}

/// The name in a run of capitalised words, if there is one.
fn name_in(tokens: &Tokens, mut run: Range<usize>, known: &HashSet<u64>) -> Option<Range<usize>> {
    let opens = opens_sentence(tokens, run.start);
    let first = run.start;
    let is_filler = |index: usize| {
        let token = tokens.at(index);
        let acronym = token.len() > 1
            && token.reads_any(&["us", "who", "it"])
            && has_inner_capital(tokens, index);
        token.kind == Kind::Mark
            || token.reads_any(&TITLES)
            || lexicon::is_common(token) && !acronym
    };
    // German gives every noun a capital, so it takes two words or an inner capital to make a name.
    if tokens.at(first).language() == Language::German {
        let plain = |index: usize| !has_inner_capital(tokens, index);
        run.start = run
            .clone()
            .find(|&index| !(is_filler(index) || opens && index == first && plain(index)))?;
        let unit = matches!(tokens.at(run.start).keyword(), Some(Keyword::Unit(_)));
        let compound = tokens.at(run.start + 1).is('-') && run.len() == 3;
        return (run.len() > 1 && !compound || !plain(run.start) && !unit).then_some(run);
    }
    // Within a sentence, a common word may open a longer name: "Best Buy".
    while !run.is_empty()
        && is_filler(run.start)
        && (opens || run.len() == 1 || tokens.at(run.start).reads("the"))
    {
        run.start += 1;
    }
    let token = tokens.at(run.start);
    if run.len() != 1 {
        return (!run.is_empty()).then_some(run);
    }
    if token.len() == 1
        || matches!(
            token.keyword(),
            Some(Keyword::Unit(_) | Keyword::Label | Keyword::Cardinal(_))
        )
    {
        return None;
    }
    let named = !opens
        || run.start > first
        || known.contains(&token.key)
        || has_inner_capital(tokens, run.start)
        || stands_alone(tokens, run.start);
    named.then_some(run)
}

fn has_inner_capital(tokens: &Tokens, at: usize) -> bool {
    tokens.str(at).chars().skip(1).any(char::is_uppercase)
}

/// Whether a word is the whole of a cell, a list item, a labelled value or the text.
fn stands_alone(tokens: &Tokens, at: usize) -> bool {
    let (before, next) = (tokens.before(at, 1), tokens.at(at + 1));
    let whole_text = at == 0 && tokens.all.len() == 1 + usize::from(next.is('.'));
    let opened = tokens.at(at).near() && before.is_any(&['|', ':', '-', '•']);
    whole_text || opened && (!next.near() || next.is('|'))
}
