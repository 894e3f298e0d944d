//! Finds JSON numbers, which mean the same in every locale.
//!
//! Only the surrounding tokens are used, so the JSON may be truncated, quoted in prose or nested in
//! a string.

use super::locale::Locale;
use super::token::{Kind, Token, Tokens};

const QUOTES: [char; 2] = ['"', '\''];

/// Gives JSON's numbers the default locale. A section of a long text may begin inside an array.
pub(super) fn exempt_numbers(tokens: &mut Tokens, continues_array: bool) {
    let mut start = 0;
    while start < tokens.all.len() {
        let mut end = start;
        while is_among_numbers(tokens.at(end)) {
            end += 1;
        }
        let is_open = start == 0 && continues_array || opens(tokens, start);
        if end > start && is_open && closes(tokens, end) {
            for token in &mut tokens.all[start..end] {
                token.locale = Locale::DEFAULT;
            }
        }
        start = end + 1;
    }
}

fn is_among_numbers(token: &Token) -> bool {
    match token.kind {
        Kind::Digits => true,
        Kind::Word => token.reads_any(&["e", "null", "true", "false"]),
        _ => token.is_any(&[',', '.', '-', '+']),
    }
}

/// Whether a value may start here: after a key, a bracket or an array's earlier item.
fn opens(tokens: &Tokens, start: usize) -> bool {
    let before = tokens.before(start, 1);
    before.is('[')
        || before.is(':') && tokens.before(start, 2).is_any(&QUOTES)
        || tokens.at(start).is(',') && (before.is_any(&QUOTES) || before.is_any(&['}', ']']))
}

fn closes(tokens: &Tokens, end: usize) -> bool {
    let (last, next) = (tokens.before(end, 1), tokens.at(end));
    next.is_any(&['}', ']'])
        || next.kind == Kind::Edge && !last.is('.')
        || last.is(',') && (next.is_any(&QUOTES) || next.is_any(&['{', '[']))
}
