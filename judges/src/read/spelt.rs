//! Reads numbers that are spelt out, wholly or in part: "twelve", "2 crore 50 lakh", "half a million".

use super::foreign_number;
use super::language::Language;
use super::lexicon::{Keyword, Link};
use super::number::{Numeral, scale_at};
use super::token::{Kind, Tokens};

/// A value and where it ends.
type Part = Option<(u64, usize)>;

pub(super) fn read(tokens: &Tokens, at: usize) -> Option<Numeral> {
    if let Some(numeral) = lone_fraction(tokens, at) {
        return Some(numeral);
    }
    if let Some(half) = foreign_number::spelt_number(tokens, at).filter(|spelt| spelt.and_a_half) {
        return Some(Numeral::whole(half.value, half.end).plus(1, 2, half.end));
    }
    let whole = whole(tokens, at)?;
    Some(with_decimals(tokens, at, whole).unwrap_or_else(|| with_part(tokens, whole)))
}

/// Reads a whole number made of groups with descending scales, such as "two million five thousand".
pub(super) fn whole(tokens: &Tokens, at: usize) -> Option<Numeral> {
    let in_digits = tokens.at(at).kind == Kind::Digits;
    let (mut total, mut last_scale) = (0u64, u8::MAX);
    let (mut next, mut numeral) = (Some(group(tokens, at)?), None);
    while let Some((value, end)) = next {
        match scale_at(tokens, end) {
            Some(scale) if scale >= last_scale => break,
            Some(scale) => {
                total = total.checked_add(value.checked_mul(10u64.pow(scale.into()))?)?;
                (numeral, last_scale) = (Some(Numeral::scaled(total, scale, end + 1)), scale);
                // "$2 million and 40 staff" is two numbers.
                next = continuation(tokens, end + 1, group).filter(|&(value, after)| {
                    let spelt = !in_digits && tokens.before(after, 1).kind == Kind::Word;
                    spelt
                        || scale_at(tokens, after).is_some()
                        || value >= 100
                            && (end + 1..after).any(|word| scale_at(tokens, word).is_some())
                });
            }
            None => return Some(Numeral::whole(total.checked_add(value)?, end)),
        }
    }
    numeral
}

/// The next part of a number, after an optional "and".
fn continuation(tokens: &Tokens, at: usize, part: fn(&Tokens, usize) -> Part) -> Part {
    let start = at + usize::from(tokens.at(at).links(Link::And));
    let first = tokens.at(start);
    let follows = tokens.at(at).near() && first.near() && first.keyword() != Some(Keyword::Article);
    let (value, end) = follows.then(|| part(tokens, start))??;
    // In "two hundred and one half" the one belongs to the fraction.
    let numerator = start > at && denominator(tokens, value, end).is_some();
    (value > 0 && !numerator).then_some((value, end))
}

/// Reads the number before a scale of a thousand or more.
fn group(tokens: &Tokens, at: usize) -> Part {
    let token = tokens.at(at);
    let counts = |word: usize| {
        tokens.at(word).near()
            && match tokens.at(word).keyword() {
                Some(Keyword::Scale(_) | Keyword::Dozen) => true,
                Some(Keyword::Unit(unit)) => {
                    token.language() != Language::English
                        && (unit.is_money() || unit == super::value::Unit::Percent)
                }
                _ => false,
            }
    };
    let (value, end) = match token.keyword() {
        Some(Keyword::Article) => counts(at + 1).then_some((1, at + 1))?,
        Some(Keyword::Scale(2)) => return counts(at + 1).then_some((100, at + 1)),
        _ if token.kind == Kind::Digits => small_integer(tokens, at, 3)?,
        _ => below_hundred(tokens, at)?,
    };
    if scale_at(tokens, end) != Some(2) {
        return Some((value, end));
    }
    let rest: fn(&Tokens, usize) -> Part = match token.kind {
        Kind::Digits => {
            |tokens, at| small_integer(tokens, at, 2).or_else(|| below_hundred(tokens, at))
        }
        _ => below_hundred,
    };
    let rest =
        continuation(tokens, end + 1, rest).filter(|&(_, end)| scale_at(tokens, end) != Some(2));
    let (rest, end) = rest.unwrap_or((0, end + 1));
    Some((value * 100 + rest, end))
}

/// Reads a few digits, unless they are the start of a longer figure.
pub(super) fn small_integer(tokens: &Tokens, at: usize, digits: usize) -> Part {
    let longer = ['.', ',', ':', '/', '-']
        .into_iter()
        .any(|mark| tokens.links_digits(at + 1, mark));
    tokens
        .integer(at, 1..=digits)
        .filter(|_| !longer)
        .map(|value| (value.into(), at + 1))
}

/// Reads a number word under a hundred. In other languages, whose words run together, it reads up
/// to a million.
pub(super) fn below_hundred(tokens: &Tokens, at: usize) -> Part {
    let Some(Keyword::Cardinal(value)) = tokens.at(at).keyword() else {
        let spelt = foreign_number::spelt_number(tokens, at).filter(|spelt| !spelt.ordinal)?;
        return Some((spelt.value, spelt.end));
    };
    let next = past_hyphen(tokens, at + 1);
    match tokens.at(next).keyword() {
        Some(Keyword::Cardinal(ones @ 1..=9)) if value >= 20 && tokens.at(next).near() => {
            Some(((value + ones).into(), next + 1))
        }
        _ => Some((value.into(), at + 1)),
    }
}

fn past_hyphen(tokens: &Tokens, at: usize) -> usize {
    at + usize::from(tokens.at(at).is('-') && tokens.at(at).touches())
}

/// "Five point two five".
fn with_decimals(tokens: &Tokens, at: usize, whole: Numeral) -> Option<Numeral> {
    const MAX_PLACES: usize = 8;
    let point = tokens.at(whole.end);
    if !point.links(Link::Point)
        || !point.near()
        || whole.scale > 0
        || tokens.before(at, 1).reads("at") && tokens.at(at).reads("one")
    {
        return None;
    }
    let (mut numeral, mut next) = (None, whole.end + 1);
    for _ in 0..MAX_PLACES {
        let Some((value, end)) = below_hundred(tokens, next).filter(|_| tokens.at(next).near())
        else {
            break;
        };
        let so_far: Numeral = numeral.unwrap_or(whole);
        (numeral, next) = (Some(so_far.with_places(&value.to_string(), end)), end);
    }
    numeral
}

/// The "thirds" of "two thirds". Quarters are left out, being mostly those of a year.
fn denominator(tokens: &Tokens, numerator: u64, at: usize) -> Part {
    let word = past_hyphen(tokens, at);
    let (token, next) = (tokens.at(word), tokens.at(word + 1));
    let parts = match token.keyword().filter(|_| token.near())? {
        Keyword::Parts(4)
            if word == at
                && token.language() == Language::English
                && !is_of_amount(tokens, word + 1)
                && !is_added(tokens, at) =>
        {
            return None;
        }
        Keyword::Parts(parts) => parts,
        // "One third party" is not a fraction.
        Keyword::Ordinal(parts @ 3..)
            if numerator == 1
                && (word > at
                    || next.kind != Kind::Word
                    || next.links(Link::Of)
                    || is_added(tokens, at)) =>
        {
            parts
        }
        _ => return None,
    };
    (numerator < parts.into()).then_some((parts.into(), word + 1))
}

/// Whether the numerator before `at` follows "and".
fn is_added(tokens: &Tokens, at: usize) -> bool {
    tokens.before(at, 2).links(Link::And)
}

/// Where the scale or dozen is in "of a million", "a dozen" or "million".
fn amount_at(tokens: &Tokens, at: usize) -> Option<usize> {
    let article = past_hyphen(tokens, at + usize::from(tokens.at(at).links(Link::Of)));
    let word = past_hyphen(
        tokens,
        article + usize::from(tokens.at(article).keyword() == Some(Keyword::Article)),
    );
    let counts = matches!(
        tokens.at(word).keyword(),
        Some(Keyword::Scale(_) | Keyword::Dozen)
    );
    (counts && tokens.at(word).near()).then_some(word)
}

fn is_of_amount(tokens: &Tokens, at: usize) -> bool {
    amount_at(tokens, at).is_some()
}

/// A proper fraction in words: its numerator, its denominator and its end.
fn fraction(tokens: &Tokens, at: usize) -> Option<(u64, u64, usize)> {
    let (numerator, end) = match tokens.at(at).keyword() {
        Some(Keyword::Parts(parts)) => return Some((1, parts.into(), at + 1)),
        Some(Keyword::Article) => (1, at + 1),
        _ => below_hundred(tokens, at)?,
    };
    denominator(tokens, numerator, end).map(|(parts, end)| (numerator, parts, end))
}

/// Reads "two thirds" and "half a million". "Half" and "a third" alone are too often not numbers.
fn lone_fraction(tokens: &Tokens, at: usize) -> Option<Numeral> {
    let (numerator, parts, end) = fraction(tokens, at)?;
    let vague = matches!(
        tokens.at(at).keyword(),
        Some(Keyword::Parts(_) | Keyword::Article)
    );
    let end = amount_at(tokens, end).or((!vague).then_some(end))?;
    Some(Numeral::whole(0, end).plus(numerator, parts, end))
}

/// Adds the "and a half" that may follow a whole number.
pub(super) fn with_part(tokens: &Tokens, whole: Numeral) -> Numeral {
    let link = past_hyphen(tokens, whole.end);
    if !tokens.at(link).links(Link::And) || !tokens.at(link).near() {
        return whole;
    }
    let start = past_hyphen(tokens, link + 1);
    // "Five and half of them" is not five and a half.
    let bare = tokens.at(start).language() == Language::English
        && matches!(tokens.at(start).keyword(), Some(Keyword::Parts(_)));
    match fraction(tokens, start)
        .filter(|&(.., end)| !bare && (whole.scale == 0 || !is_of_amount(tokens, end)))
    {
        Some((numerator, parts, end)) => whole.plus(numerator, parts, end),
        None => whole,
    }
}
