//! Reads an unsigned number, with the separators of its locale.

use std::ops::Range;

use super::lexicon::Keyword;
use super::number::{Numeral, scale_at};
use super::spelt;
use super::token::{Gap, Kind, Tokens};
use super::value::Unit;

/// Longer runs of digits do not fit a float exactly, and are identifiers.
const MAX_DIGITS: usize = 15;

/// The signs for fractions, each with its numerator and denominator.
pub(crate) const FRACTION_SIGNS: [(char, u64, u64); 15] = [
    ('½', 1, 2),
    ('¼', 1, 4),
    ('¾', 3, 4),
    ('⅓', 1, 3),
    ('⅔', 2, 3),
    ('⅕', 1, 5),
    ('⅖', 2, 5),
    ('⅗', 3, 5),
    ('⅘', 4, 5),
    ('⅙', 1, 6),
    ('⅚', 5, 6),
    ('⅛', 1, 8),
    ('⅜', 3, 8),
    ('⅝', 5, 8),
    ('⅞', 7, 8),
];

pub(super) fn read(tokens: &Tokens, at: usize) -> Option<Numeral> {
    let token = tokens.at(at);
    let numeral = match token.kind {
        Kind::Digits => {
            let padded = token.len() > 1 && tokens.str(at).starts_with('0');
            // In a URL, "%20" is a space.
            let escape =
                token.touches() && tokens.before(at, 1).is('%') && tokens.before(at, 1).touches();
            (token.len() <= MAX_DIGITS && !padded && !escape).then(|| from_digits(tokens, at))
        }
        Kind::Word => spelt::read(tokens, at),
        _ => fraction_sign(tokens, Numeral::whole(0, at)).or_else(|| {
            let (before, next) = (tokens.before(at, 1), tokens.at(at + 1));
            let ends_sentence = token.touches()
                && (before.is_alphanumeric() || before.is_any(&['.', ')', '%', '"']));
            (token.is('.') && !ends_sentence && next.kind == Kind::Digits && next.touches())
                .then(|| with_decimals(tokens, at..at, '.'))
        }),
    }?;
    Some(in_dozens(tokens, numeral))
}

fn in_dozens(tokens: &Tokens, numeral: Numeral) -> Numeral {
    let next = tokens.at(numeral.end);
    if next.keyword() != Some(Keyword::Dozen) || !next.near() {
        return numeral;
    }
    Numeral {
        digits: numeral.digits.saturating_mul(12),
        part: numeral.part * 12.0,
        end: numeral.end + 1,
        ..numeral
    }
}

fn from_digits(tokens: &Tokens, at: usize) -> Numeral {
    if scale_at(tokens, at + 1).is_some()
        && let Some(numeral) = spelt::whole(tokens, at)
    {
        return numeral;
    }
    let numeral = if tokens.at(at).locale.decimal_comma() {
        with_comma(tokens, at)
    } else {
        with_certain_comma(tokens, at)
    };
    let numeral = numeral.unwrap_or_else(|| with_point(tokens, at));
    if !numeral.is_whole() {
        return numeral;
    }
    fraction_sign(tokens, numeral)
        .or_else(|| slashed_part(tokens, numeral))
        .unwrap_or_else(|| spelt::with_part(tokens, numeral))
}

fn fraction_sign(tokens: &Tokens, whole: Numeral) -> Option<Numeral> {
    let token = tokens.at(whole.end);
    if token.kind != Kind::Mark || token.key < 0x80 || whole.digits > 0 && !token.near() {
        return None;
    }
    let &(_, numerator, denominator) = FRACTION_SIGNS.iter().find(|(sign, ..)| token.is(*sign))?;
    Some(whole.plus(numerator, denominator, whole.end + 1))
}

/// The "1/2" of "2 1/2".
fn slashed_part(tokens: &Tokens, whole: Numeral) -> Option<Numeral> {
    let at = whole.end;
    let numerator = tokens
        .integer(at, 1..=1)
        .filter(|_| tokens.at(at).near() && tokens.links_digits(at + 1, '/'))?;
    let (denominator, end) = spelt::small_integer(tokens, at + 2, 2)?;
    let usual =
        matches!(denominator, 2..=5 | 8 | 16) && (1..denominator).contains(&numerator.into());
    (usual && whole.digits < 1000).then(|| whole.plus(numerator.into(), denominator, end))
}

/// Reads the form 1,234.56.
fn with_point(tokens: &Tokens, at: usize) -> Numeral {
    let grouped = with_decimals(tokens, at..groups_end(tokens, at, ','), '.');
    if tokens.links_digits(at + 1, ',') && is_list(tokens, at, grouped.end) {
        with_decimals(tokens, at..at + 1, '.')
    } else {
        grouped
    }
}

/// Reads the form 1.234,56, unless the text can only be 12.5, 1,234.56 or part of a list.
fn with_comma(tokens: &Tokens, at: usize) -> Option<Numeral> {
    let numeral = with_decimals(tokens, at..groups_end(tokens, at, '.'), ',');
    (!tokens.links_digits(numeral.end, '.') && !is_list(tokens, at, numeral.end)).then_some(numeral)
}

/// 1.234,56 and 12,50 €, which have one reading in any locale.
fn with_certain_comma(tokens: &Tokens, at: usize) -> Option<Numeral> {
    let comma = groups_end(tokens, at, '.');
    if !tokens.links_digits(comma, ',') {
        return None;
    }
    let signed = tokens.at(comma + 1).len() <= 2
        && (follows_currency(tokens, at) || precedes_sign(tokens, comma + 2));
    let dotted = comma > at + 1 && tokens.at(at + 1).is('.') && !tokens.before(at, 1).is('[');
    let after = comma + 2 + usize::from(tokens.at(comma + 2).is('%'));
    let next_cell = tokens.at(after + 1);
    let in_row = tokens.at(after).is(',') && next_cell.touches() && next_cell.is_alphanumeric();
    ((signed || dotted) && !in_row).then(|| with_comma(tokens, at))?
}

/// Whether a currency leads the number at `at`, or the range that it ends.
fn follows_currency(tokens: &Tokens, at: usize) -> bool {
    let dash = tokens.before(at, 1).is_any(&['-', '–']);
    let range = dash && tokens.before(at, 3).is(',');
    let sign = tokens.before(at, if range { 5 } else { 1 + usize::from(dash) });
    tokens.at(at).near() && matches!(sign.keyword(), Some(Keyword::Unit(Unit::Currency(_))))
}

/// Whether a currency or percent sign closes the number that ends at `end`, or the range that it opens.
fn precedes_sign(tokens: &Tokens, end: usize) -> bool {
    let range = tokens.at(end).is_any(&['-', '–']) && tokens.links_digits(end + 2, ',');
    let at = if range { end + 4 } else { end };
    let (sign, next) = (tokens.at(at), tokens.at(at + 1));
    sign.near()
        && matches!(
            sign.keyword(),
            Some(Keyword::Unit(Unit::Percent | Unit::Currency(_)))
        )
        && !(next.touches() && next.kind == Kind::Digits)
}

/// Where the thousands groups end: `1,200,000`, `12,00,000`, or the same with spaces or apostrophes.
fn groups_end(tokens: &Tokens, at: usize, mark: char) -> usize {
    let (mut next, mut end) = (at + 1, at + 1);
    if tokens.at(at).len() > 3 || tokens.str(at) == "0" {
        return end;
    }
    let widest = if groups_by_spaces(tokens, at) {
        Gap::Space
    } else {
        Gap::Thin
    };
    for _ in 1..MAX_DIGITS / 2 {
        let marked = tokens.links_digits(next, mark) || tokens.links_digits(next, '\'');
        next += usize::from(marked);
        let group = tokens.at(next);
        if !marked && (group.gap > widest || group.kind != Kind::Digits) {
            break;
        }
        next += 1;
        match group.len() {
            3 => end = next,
            2 if marked && mark == ',' && end == at + 1 => {}
            _ => break,
        }
    }
    end
}

/// Whether plain spaces group the digits. This needs other evidence, because "2 500 ml bottles" is
/// two numbers in English.
fn groups_by_spaces(tokens: &Tokens, at: usize) -> bool {
    let is_group = |index: usize| tokens.integer(index, 3..=3).is_some() && tokens.at(index).near();
    is_group(at + 1)
        && (tokens.at(at).locale.decimal_comma()
            || tokens.str(at + 1).starts_with('0')
            || tokens.links_digits(at + 2, ',')
                && tokens.at(at + 3).len() == 2
                && precedes_sign(tokens, at + 4)
            || tokens.at(at).len() < 3 && is_group(at + 2))
}

/// Whether the commas here separate the items of a JSON array or a CSV row.
fn is_list(tokens: &Tokens, at: usize, end: usize) -> bool {
    let start = at - usize::from(tokens.before(at, 1).is('-'));
    let (before, after) = (tokens.before(start, 1), tokens.at(end));
    let closed = after.is(']') || after.is(',') && tokens.at(end + 1).touches();
    before.is('[') && closed
        || before.is(',') && tokens.at(start).touches()
        || tokens.links_digits(end, ',')
}

fn with_decimals(tokens: &Tokens, whole: Range<usize>, mark: char) -> Numeral {
    let decimals = whole.is_empty() || tokens.links_digits(whole.end, mark);
    let mut numeral = Numeral::whole(0, whole.end);
    for index in whole.filter(|&index| tokens.at(index).kind == Kind::Digits) {
        numeral.append(tokens.str(index));
    }
    if decimals {
        numeral = numeral.with_places(tokens.str(numeral.end + 1), numeral.end + 2);
    }
    if let Some((power, end)) = exponent(tokens, numeral.end, decimals) {
        (numeral.power, numeral.end) = (numeral.power + power, end);
    }
    numeral
}

/// The power in "1.2e6" and "1.2 × 10^6", and its end.
fn exponent(tokens: &Tokens, at: usize, decimals: bool) -> Option<(i32, usize)> {
    let token = tokens.at(at);
    let letter = token.touches() && token.reads("e");
    let times = (token.is('×') || token.reads("x"))
        && tokens.str(at + 1) == "10"
        && tokens.at(at + 2).is('^');
    let sign_at = if times {
        at + 3
    } else {
        letter.then_some(at + 1)?
    };
    let sign = tokens.at(sign_at);
    let signed = sign.is_any(&['-', '+']) && sign.touches();
    let digits = sign_at + usize::from(signed);
    let power = tokens
        .integer(digits, 1..=2)
        .filter(|_| tokens.at(digits).touches())?;
    // Without a point or a sign, "12e4" is more likely hexadecimal.
    let round = tokens.before(at, 1).len() == 1;
    (times || decimals || signed || round).then_some((
        i32::from(power) * if sign.is('-') { -1 } else { 1 },
        digits + 1,
    ))
}
