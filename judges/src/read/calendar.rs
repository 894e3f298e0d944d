//! The parts that every form of date is made of: years, months, quarters and days.

use super::lexicon::{Keyword, Link};
use super::spelt;
use super::token::Tokens;
use super::value::Moment;

/// A date or time, and the index of its main token.
pub(super) type Part = (Moment, usize);

/// A date or time, the second part of a range or timestamp, and the index at which they end.
pub(super) type Found = (Part, Option<Part>, usize);

pub(super) fn calendar_day(year: Option<u16>, month: u16, day: u16) -> Option<Moment> {
    let leap = year.is_none_or(|year| year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    let last = match month {
        2 => 28 + u16::from(leap),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => return None,
    };
    (1..=last).contains(&day).then_some(Moment::Day {
        year,
        month: month as u8,
        day: day as u8,
    })
}

pub(super) fn year_at(tokens: &Tokens, at: usize) -> Option<u16> {
    tokens
        .integer(at, 4..=4)
        .filter(|year| (1000..=2199).contains(year))
}

pub(super) fn full_year(short: u16) -> u16 {
    short + if short < 70 { 2000 } else { 1900 }
}

pub(super) fn month_at(tokens: &Tokens, at: usize) -> Option<u16> {
    match tokens.at(at).keyword()? {
        Keyword::Month(month) => Some(month.into()),
        _ => None,
    }
}

/// The year that follows a day, month or quarter, and the end.
pub(super) fn trailing_year(tokens: &Tokens, end: usize) -> Option<(u16, usize)> {
    let link = tokens.at(end);
    let at = end
        + usize::from(
            link.is(',')
                || link.links(Link::Of)
                || link.reads("in")
                || link.is_any(&['-', '/']) && link.touches(),
        );
    if !link.near() || !tokens.at(at).near() {
        return None;
    }
    if let Some(found) = fiscal_year(tokens, at) {
        return Some(found);
    }
    if tokens.at(at).is('\'') && tokens.at(at + 1).touches() {
        return tokens
            .integer(at + 1, 2..=2)
            .map(|year| (full_year(year), at + 2));
    }
    let amount = tokens.links_digits(at + 1, '.');
    year_at(tokens, at)
        .filter(|_| !amount)
        .map(|year| (year, at + 1))
        .or_else(|| spelt_year(tokens, at))
}

/// Like [`trailing_year`], but returns `end` unchanged if there is no year.
pub(super) fn year_after(tokens: &Tokens, end: usize) -> (Option<u16>, usize) {
    trailing_year(tokens, end).map_or((None, end), |(year, end)| (Some(year), end))
}

/// "Two thousand and eighteen" and "nineteen eighty-four".
pub(super) fn spelt_year(tokens: &Tokens, at: usize) -> Option<(u16, usize)> {
    let (century, next) = spelt::below_hundred(tokens, at)?;
    let (year, end) = match spelt::below_hundred(tokens, next) {
        Some((rest @ 10..100, end)) if tokens.at(next).near() => {
            ((century * 100 + rest) as f64, end)
        }
        _ => spelt::whole(tokens, at)
            .map(|whole| (whole.times_ten_to(whole.scale.into()), whole.end))?,
    };
    // "In May, two thousand people came" gives a count.
    let counts = year == 2000.0 && !tokens.ends_clause(end);
    ((1900.0..2100.0).contains(&year) && !counts).then_some((year as u16, end))
}

pub(super) fn short_quarter(tokens: &Tokens, at: usize) -> Option<u8> {
    let number = (tokens.at(at).reads("q") && tokens.at(at + 1).touches())
        .then(|| tokens.integer(at + 1, 1..=1))??;
    (1..=4).contains(&number).then_some(number as u8)
}

/// FY25, FY '25, FY2025 or "fiscal year 2025", and the end.
pub(super) fn fiscal_year(tokens: &Tokens, at: usize) -> Option<(u16, usize)> {
    if !tokens.at(at).reads_any(&["fy", "fiscal"]) {
        return None;
    }
    let next = tokens.at(at + 1);
    let digits = at + 1 + usize::from(next.reads("year") || next.is_any(&['\'', '-']));
    let year = year_at(tokens, digits).or_else(|| tokens.integer(digits, 2..=2).map(full_year))?;
    tokens.at(digits).near().then_some((year, digits + 1))
}

/// A date or time with no second part.
pub(super) fn single(moment: Moment, core: usize, end: usize) -> Option<Found> {
    Some(((moment, core), None, end))
}
