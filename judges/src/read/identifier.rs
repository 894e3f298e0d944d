//! Reads identifiers: letters with digits, long or padded numbers, versions and email addresses.

use super::token::{Kind, Tokens, join_keys};
use super::value::{Mention, Value};

/// After one of these and a hyphen, a number is not an identifier, as in "mid-2026".
const PREFIXES: [&str; 9] = [
    "mid", "pre", "post", "early", "late", "top", "under", "over", "sub",
];

/// Whether the tokens before `end` are only the start of an identifier.
pub(super) fn continues(tokens: &Tokens, end: usize) -> bool {
    let (last, link, next) = (tokens.before(end, 1), tokens.at(end), tokens.at(end + 1));
    if !link.touches() || !last.is_alphanumeric() {
        return false;
    }
    if link.is_alphanumeric() {
        return true;
    }
    // "3-day" and "twenty-odd" are numbers, where "3-B" and "7-Eleven" are not.
    let adjective = || {
        link.is('-')
            && next.kind == Kind::Word
            && (last.kind == Kind::Word || is_plain_word(tokens, end + 1))
    };
    joins(tokens, end) && !adjective()
}

fn is_plain_word(tokens: &Tokens, at: usize) -> bool {
    let (token, next) = (tokens.at(at), tokens.at(at + 1));
    token.kind == Kind::Word
        && !token.capital
        && token.len() > 2
        && !(next.touches() && next.kind == Kind::Digits)
}

/// Whether the mark at `at` holds two parts of an identifier together.
fn joins(tokens: &Tokens, at: usize) -> bool {
    let (link, next) = (tokens.at(at), tokens.at(at + 1));
    link.touches() && next.touches() && next.is_alphanumeric() && link.is_any(&['-', '_', '@'])
        || tokens.before(at, 1).kind == Kind::Digits && tokens.links_digits(at, '.')
}

/// Whether the word at `at` runs on into digits.
pub(super) fn starts(tokens: &Tokens, at: usize) -> bool {
    tokens.links_digits(at + 1, '-')
        || tokens.at(at + 1).touches() && tokens.at(at + 1).kind == Kind::Digits
}

/// Takes the chain of letters and digits at `at`, adds it if it is an identifier, and returns its end.
pub(super) fn read(tokens: &Tokens, at: usize, found: &mut Vec<Mention>) -> usize {
    if tokens.links_digits(at + 1, '-')
        && !tokens.at(at).capital
        && tokens.at(at).reads_any(&PREFIXES)
    {
        return at + 2;
    }
    let email = email_end(tokens, at);
    let end = email.unwrap_or_else(|| chain_end(tokens, at));
    let digits = (at..end).rfind(|&index| tokens.at(index).kind == Kind::Digits);
    if let Some(core) = digits.or(email.map(|_| at)) {
        let key = join_keys((at..end).map(|index| tokens.at(index).key));
        found.push(Mention {
            value: Value::Identifier(key),
            run: at..end,
            core,
            incidental: false,
        });
    }
    end
}

fn chain_end(tokens: &Tokens, at: usize) -> usize {
    let mut end = at + 1;
    while tokens.at(end).touches() {
        if tokens.at(end).is_alphanumeric() {
            end += 1;
        } else if joins(tokens, end) && !is_suffix(tokens, end) {
            end += 2;
        } else {
            break;
        }
    }
    end
}

/// Whether a word such as the last of "B-7-compatible" follows, which is not part of the
/// identifier.
fn is_suffix(tokens: &Tokens, link: usize) -> bool {
    tokens.at(link).is('-')
        && tokens.at(link + 1).reads_any(&[
            "based",
            "compatible",
            "compliant",
            "related",
            "specific",
            "style",
        ])
}

fn email_end(tokens: &Tokens, at: usize) -> Option<usize> {
    /// Bounds the look ahead, which is repeated from each word of a dotted chain.
    const MAX_TOKENS: usize = 24;
    let inside = |&index: &usize| {
        let token = tokens.at(index);
        token.touches() && (token.is_alphanumeric() || token.is_any(&['.', '-', '_', '+', '@']))
    };
    let run = (at + 1..at + MAX_TOKENS).take_while(inside);
    let last = run
        .skip_while(|&index| !tokens.at(index).is('@'))
        .filter(|&index| tokens.at(index).is_alphanumeric())
        .last()?;
    (tokens.before(last, 1).is('.') && tokens.at(last).kind == Kind::Word).then_some(last + 1)
}
