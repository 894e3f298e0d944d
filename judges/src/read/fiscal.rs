//! Reads fiscal years, which count as the calendar year of the same number.

use std::ops::Range;

use super::date::{Found, full_year, short_quarter, year_at};
use super::token::{Tokens, join_keys};
use super::value::{Mention, Moment, Value};

/// FY25, FY '25, FY2025 or "fiscal year 2025", and the end.
pub(super) fn year(tokens: &Tokens, at: usize) -> Option<(u16, usize)> {
    if !tokens.at(at).says_any(&["fy", "fiscal"]) {
        return None;
    }
    let next = tokens.at(at + 1);
    let digits = at + 1 + usize::from(next.says("year") || next.is_any(&['\'', '-']));
    let year = year_at(tokens, digits).or_else(|| tokens.integer(digits, 2..=2).map(full_year))?;
    tokens.at(digits).near().then_some((year, digits + 1))
}

/// FY25 Q3 and FY25-Q3.
pub(super) fn quarter(tokens: &Tokens, at: usize) -> Option<Found> {
    let (year, end) = year(tokens, at)?;
    let letter = end + usize::from(tokens.at(end).is('-'));
    let quarter = short_quarter(tokens, letter).filter(|_| tokens.at(letter).near())?;
    let year = Some(year);
    Some((
        (Moment::Quarter { year, quarter }, letter + 1),
        None,
        letter + 2,
    ))
}

/// On its own "FY25" is an identifier, which a date that holds it states too.
pub(super) fn name(tokens: &Tokens, date: Range<usize>) -> Option<Mention> {
    let at = date
        .clone()
        .find(|&at| tokens.at(at).says("fy") && tokens.at(at + 1).glued())?;
    Some(Mention {
        value: Value::Identifier(join_keys([tokens.at(at).key, tokens.at(at + 1).key])),
        run: date,
        core: at + 1,
        incidental: true,
    })
}
