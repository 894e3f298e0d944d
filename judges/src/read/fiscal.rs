//! Reads fiscal years, which count as the calendar year of the same number.

use std::ops::Range;

use super::calendar::{Found, fiscal_year, short_quarter, single};
use super::token::{Tokens, join_keys};
use super::value::{Mention, Moment, Value};

/// FY25 Q3 and FY25-Q3.
pub(super) fn quarter(tokens: &Tokens, at: usize) -> Option<Found> {
    let (year, end) = fiscal_year(tokens, at)?;
    let letter = end + usize::from(tokens.at(end).is('-'));
    let quarter = short_quarter(tokens, letter).filter(|_| tokens.at(letter).near())?;
    let year = Some(year);
    single(Moment::Quarter { year, quarter }, letter + 1, letter + 2)
}

/// The identifier "FY25" inside a date, so that the date also matches that identifier.
pub(super) fn name(tokens: &Tokens, date: Range<usize>) -> Option<Mention> {
    let at = date
        .clone()
        .find(|&at| tokens.at(at).reads("fy") && tokens.at(at + 1).touches())?;
    Some(Mention {
        value: Value::Identifier(join_keys([tokens.at(at).key, tokens.at(at + 1).key])),
        run: date,
        core: at + 1,
        incidental: true,
    })
}
