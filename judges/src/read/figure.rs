//! Reads a number with its sign, scale and unit, or a range of two.

use super::lexicon::{Keyword, Link};
use super::numeral;
use super::token::{Gap, Kind, Tokens};
use super::value::{Mention, Role, Unit, Value};
use super::written::Written;
use super::{currency, identifier, role, unit};

/// Adds the figure or range that starts at `at`, and returns where it ends.
pub(super) fn read(tokens: &Tokens, at: usize, found: &mut Vec<Mention>) -> Option<usize> {
    let mut low = written(tokens, at)?;
    let mut high = range_end(tokens, at, &low);
    let end = high.map_or(low.end, |high| high.end);
    if identifier::continues(tokens, end) {
        return None;
    }
    if is_list_marker(tokens, at, end) || is_pronoun(tokens, at, end) {
        return Some(end);
    }
    if let Some(high) = &mut high {
        share_units(tokens, &mut low, high);
    }
    for part in [Some(low), high].into_iter().flatten() {
        let labelled = high.is_none() && is_labelled(tokens, at, &part);
        let role = match part.unit {
            Unit::None => role::of(tokens, at..end),
            _ => Role::Amount,
        };
        found.push(Mention {
            value: Value::Figure(part.figure(tokens, labelled, role)),
            run: at..end,
            core: part.core,
            incidental: role == Role::Pointer || is_everyday_word(tokens, at, end),
        });
    }
    Some(end)
}

fn written(tokens: &Tokens, at: usize) -> Option<Written> {
    let (mut next, mut negative, mut open, mut unit) = (at, false, false, Unit::None);
    let (mut minus_word, mut scale) = (false, 0);
    // A bracket, a sign and a currency come in any order: -$5, $-5, ($5), $(5).
    loop {
        if !open && tokens.at(next).is('(') {
            (open, next) = (true, next + 1);
        } else if !negative && is_minus(tokens, next) {
            minus_word = tokens.at(next).links(Link::Minus);
            (negative, next) = (true, next + 1);
        } else if let Some(found) = currency::leading(tokens, next).filter(|_| unit == Unit::None) {
            (unit, scale, next) = (found.unit, found.scale, found.end);
        } else {
            break;
        }
        if !tokens.at(next).near() {
            return None;
        }
    }
    let numeral = numeral::read(tokens, next)?;
    let core = next + usize::from(tokens.at(next).is('.'));
    let mut written = Written {
        numeral,
        core,
        end: numeral.end,
        negative,
        bracketed: open,
        minus_word,
        scale: numeral.scale.max(scale),
        unit,
    };
    let closes = |written: &mut Written| {
        let closed = tokens.at(written.end).is(')');
        written.end += usize::from(closed);
        closed
    };
    let closed_early = open && closes(&mut written);
    unit::take_scale(tokens, &mut written);
    unit::take_unit(tokens, &mut written);
    unit::take_cents(tokens, at, &mut written);
    (!open || closed_early || closes(&mut written)).then_some(written)
}

fn is_minus(tokens: &Tokens, at: usize) -> bool {
    let (token, before) = (tokens.at(at), tokens.before(at, 1));
    if token.kind == Kind::Word {
        return token.reads("negative") || token.links(Link::Minus);
    }
    let joins = match before.keyword() {
        Some(Keyword::Unit(Unit::Currency(_))) if before.kind == Kind::Mark => false,
        _ => before.is_alphanumeric() || before.is_any(&['%', ')', '-']),
    };
    token.is_any(&['-', '–']) && tokens.at(at + 1).touches() && !(token.touches() && joins)
}

fn range_end(tokens: &Tokens, at: usize, low: &Written) -> Option<Written> {
    let (link, next) = (tokens.at(low.end), tokens.at(low.end + 1));
    let dash = link.is('–') || link.is('-') && link.touches() == next.touches();
    let word =
        link.links(Link::To) || link.links(Link::And) && tokens.before(at, 1).links(Link::Between);
    if !(dash || word) || !link.near() || !next.near() || low.bracketed {
        return None;
    }
    let high = written(tokens, low.end + 1)?;
    let tight = link.touches() && next.touches();
    // "Room 12 - $40" is not a range, and "2 to 10:30" does not end at 10.
    let loose_fit = !(high.unit.is_money() && low.unit == Unit::None && high.core > low.end + 1)
        && (word || low.numeral.times_ten_to(0) < high.numeral.times_ten_to(0))
        && !low.is_year(tokens)
        && !identifier::continues(tokens, high.end)
        && !super::date::starts(tokens, low.end + 1);
    (!high.bracketed && (tight || loose_fit)).then_some(high)
}

/// In "$5–10 million" the currency and the scale belong to both ends.
fn share_units(tokens: &Tokens, low: &mut Written, high: &mut Written) {
    if low.is_year(tokens) && high.unit == Unit::None {
        return;
    }
    if low.scale == 0 && low.numeral.times_ten_to(0) <= high.numeral.times_ten_to(0) {
        low.scale = high.scale;
    }
    if low.unit == Unit::None {
        low.unit = high.unit;
    } else if high.unit == Unit::None && low.unit.is_money() {
        high.unit = low.unit;
    }
}

/// Whether this is "1.", "2)" or "(3)" at the start of a list item.
fn is_list_marker(tokens: &Tokens, at: usize, end: usize) -> bool {
    let bracketed = tokens.at(at).is('(') && end == at + 3;
    let (number, item) = if bracketed {
        (at + 1, end)
    } else {
        (at, end + 1)
    };
    let marked = bracketed || end == at + 1 && tokens.at(end).is_any(&['.', ')']);
    if !marked || tokens.integer(number, 1..=3).is_none() || !tokens.at(item).near() {
        return false;
    }
    let mut head = at;
    while tokens.at(head).gap != Gap::Line && tokens.before(head, 1).is_any(&['#', '>', '-']) {
        head -= 1;
    }
    // A list starts at 1, so a text that starts "42. That is the total." is giving an answer.
    tokens.at(head).gap == Gap::Line && (at > 0 || tokens.str(number) == "1")
}

/// Whether "one" is a pronoun, as in "the one you chose".
fn is_pronoun(tokens: &Tokens, at: usize, end: usize) -> bool {
    let determiners = [
        "the", "this", "that", "which", "no", "any", "each", "every", "another",
    ];
    end == at + 1
        && tokens.at(at).reads("one")
        && tokens.at(at).near()
        && tokens.before(at, 1).reads_any(&determiners)
}

/// Whether a number word has another common meaning: "neuf" is also "new", and "sei" is "you are".
fn is_everyday_word(tokens: &Tokens, at: usize, end: usize) -> bool {
    end == at + 1
        && tokens
            .at(at)
            .reads_any(&["one", "uno", "neuf", "sei", "null"])
}

/// Whether the words before say that this number is an identifier.
fn is_labelled(tokens: &Tokens, at: usize, figure: &Written) -> bool {
    if !figure.is_bare() || figure.bracketed || tokens.at(at).kind != Kind::Digits {
        return false;
    }
    let before = tokens.before(at, 1);
    if before.reads("version") {
        return true;
    }
    let digits = figure.bare_digits(tokens);
    if digits < 3 || before.is('#') && tokens.at(at).touches() {
        return digits > 0 && before.is('#') && tokens.at(at).touches();
    }
    // "Order 500 drums" gives a quantity.
    let next = tokens.at(figure.end);
    let plural = next.near() && next.len() > 3 && tokens.str(figure.end).ends_with('s');
    let mut earlier = (1..=4).map(|steps| tokens.before(at, steps));
    let label = earlier
        .find(|token| !token.is_any(&[':', '.']) && !token.reads_any(&["is", "number", "no"]));
    let new_sentence = before.is('.') && !tokens.before(at, 2).reads("no");
    !plural
        && !new_sentence
        && tokens.at(at).near()
        && label.is_some_and(|label| label.keyword() == Some(Keyword::Label))
}
