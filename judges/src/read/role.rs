//! Decides whether a number with no unit is an amount, a count or a reference such as "step 3".

use std::ops::Range;

use super::language::Language;
use super::lexicon::{self, Keyword};
use super::token::{Gap, Kind, Token, Tokens, keys_of};
use super::value::{Role, Unit};

/// How far a noun may stand from its number, as in "3 very different reasons".
const MAX_WORDS: usize = 3;
const MAX_CITED_TOKENS: usize = 12;

pub(super) fn of(tokens: &Tokens, run: Range<usize>) -> Role {
    if is_citation(tokens, &run) || is_counter(tokens, &run) {
        return Role::Pointer;
    }
    let holds = |kind| run.clone().any(|at| tokens.at(at).kind == kind);
    let in_words = holds(Kind::Word) && !holds(Kind::Digits);
    match counted(tokens, &run) {
        Some(unit) => Role::Count(unit),
        None if is_rank(tokens, &run) => Role::Count(Unit::None),
        None if in_words => Role::Spelt,
        None => Role::Amount,
    }
}

/// `[2]`, `[^2]` and `[1, 2]`, but not an array.
fn is_citation(tokens: &Tokens, run: &Range<usize>) -> bool {
    let outside = |&at: &usize| {
        let token = tokens.at(at);
        !(token.kind == Kind::Digits && token.len() <= 2 || token.is_any(&[',', '-', '–', '^']))
    };
    let open = (0..run.start).rev().take(MAX_CITED_TOKENS).find(outside);
    let Some(open) = open.filter(|&at| tokens.at(at).is_any(&['[', '【'])) else {
        return false;
    };
    let close = (run.start..).take(MAX_CITED_TOKENS).find(outside);
    let Some(close) = close.filter(|&at| tokens.at(at).is_any(&[']', '】', '†'])) else {
        return false;
    };
    let (first, before) = (tokens.at(open + 1), tokens.before(open, 1));
    let after = tokens.at(close + 1);
    if !first.touches() || first.is('-') || before.reads_any(&["is", "are", "was", "were"]) {
        return false;
    }
    if close > open + 2 + usize::from(first.is('^')) {
        // Several numbers are citations only at the end of a clause of prose.
        let follows_prose = before.kind == Kind::Word || before.is('.');
        return follows_prose && tokens.at(open).near() && tokens.ends_clause(close + 1);
    }
    let in_json = before.is_any(&['[', '='])
        || before.is(':') && tokens.before(open, 2).is_any(&['"', '\''])
        || before.is(',') && after.is_any(&[',', ']']) && !tokens.at(close + 2).is('(')
        || before.kind == Kind::Edge && after.kind == Kind::Edge;
    !in_json
}

/// "Step 1", "option #2" and "steps 1-3".
fn is_counter(tokens: &Tokens, run: &Range<usize>) -> bool {
    let start = run.start - usize::from(tokens.before(run.start, 1).is('#'));
    let small = |at: usize| {
        let token = tokens.at(at);
        tokens.integer(at, 1..=2).is_some() || matches!(token.keyword(), Some(Keyword::Cardinal(_)))
    };
    tokens.at(start).near()
        && tokens
            .before(start, 1)
            .reads_any(&["step", "steps", "option", "options"])
        && small(run.start)
        && small(run.end - 1)
}

/// Whether the number is a rank, as in "2nd", "3x", "#2" and "page 2". It may be a fact, but is not
/// an amount.
fn is_rank(tokens: &Tokens, run: &Range<usize>) -> bool {
    let (token, before) = (tokens.at(run.start), tokens.before(run.start, 1));
    let numbered = || {
        before.reads_any(&[
            "page", "section", "chapter", "table", "figure", "part", "phase", "stage", "item",
            "question", "example", "note", "line", "row", "level", "tier", "top", "day", "week",
        ]) && !tokens.before(run.start, 2).reads_any(&["per", "a", "each"])
    };
    tokens
        .before(run.end, 1)
        .reads_any(&["st", "nd", "rd", "th", "x"])
        || before.is('#') && token.touches()
        || token.near() && run.len() == 1 && token.len() <= 2 && numbered()
}

/// The unit of the noun that the number counts, which for most nouns is none.
fn counted(tokens: &Tokens, run: &Range<usize>) -> Option<Unit> {
    let (link, next) = (tokens.at(run.end), tokens.at(run.end + 1));
    if link.is('-') && link.touches() && next.touches() && next.kind == Kind::Word {
        return (!next.reads_any(&["odd", "ish", "plus"])).then_some(Unit::None);
    }
    let single = run.len() == 1 && tokens.str(run.start) == "1";
    let (mut at, mut found) = (run.end + usize::from(link.is('+') && link.touches()), None);
    // Adjectives can be recognised only in English, so elsewhere only the next word is tried.
    let english = link.language() == Language::English;
    for _ in 0..if english { MAX_WORDS } else { 1 } {
        let token = tokens.at(at);
        if !matches!(token.gap, Gap::Thin | Gap::Space) || !may_describe(token) {
            break;
        }
        if let Some(Keyword::Unit(unit)) = token.keyword() {
            return Some(unit);
        }
        if is_plural(tokens, at) {
            return (!is_next_label(tokens, run, at)).then_some(Unit::None);
        }
        found = single.then_some(Unit::None);
        let hyphen = tokens.at(at + 1).is('-') && tokens.at(at + 2).touches();
        at += if hyphen { 3 } else { 1 };
    }
    found
}

/// Whether a word can belong to the noun after a number, as "per" and "includes" cannot.
fn may_describe(token: &Token) -> bool {
    let adjective = || {
        token.is_among(
            &const {
                keys_of([
                    "more",
                    "other",
                    "good",
                    "great",
                    "important",
                    "open",
                    "pending",
                    "available",
                    "failed",
                    "completed",
                ])
            },
        )
    };
    let goes_on = || {
        token.is_among(
            &const {
                keys_of([
                    "across",
                    "against",
                    "versus",
                    "vs",
                    "than",
                    "into",
                    "towards",
                    "toward",
                    "less",
                    "off",
                    "net",
                    "gross",
                    "excluding",
                    "incl",
                    "excl",
                    "apiece",
                    "up",
                    "down",
                    "whereas",
                    "besides",
                    "always",
                    "sometimes",
                    "afterwards",
                    "upwards",
                    "onwards",
                    "includes",
                    "excludes",
                    "covers",
                    "applies",
                    "remains",
                    "seems",
                    "means",
                    "represents",
                    "reflects",
                    "equals",
                    "exceeds",
                    "comes",
                    "goes",
                    "gets",
                    "gives",
                    "makes",
                    "buys",
                    "stays",
                    "sounds",
                    "appears",
                    "assumes",
                    "becomes",
                    "leaves",
                    "brings",
                ])
            },
        )
    };
    token.kind == Kind::Word
        && !matches!(token.keyword(), Some(Keyword::Link(_) | Keyword::Article))
        && (!lexicon::is_common(token) || adjective())
        && !goes_on()
}

fn is_plural(tokens: &Tokens, at: usize) -> bool {
    let (token, word) = (tokens.at(at), tokens.str(at));
    let ends_in_s = word.len() > 3
        && word.ends_with('s')
        && !["ss", "us", "is"].iter().any(|end| word.ends_with(end));
    match token.language() {
        Language::English => {
            ends_in_s || token.reads_any(&["people", "children", "men", "women", "staff"])
        }
        Language::German => ends_in_s || token.capital,
        _ => ends_in_s && !token.reads_any(&["dans", "sans", "hors", "menos", "antes"]),
    }
}

/// "Costs" in "Revenue 1.2 Costs 0.8" belongs to the figure after it.
fn is_next_label(tokens: &Tokens, run: &Range<usize>, noun: usize) -> bool {
    let next = tokens.at(noun + 1);
    next.is('=')
        || next.is(':') && tokens.before(run.start, 1).is(':')
        || next.kind == Kind::Digits && next.near()
}
