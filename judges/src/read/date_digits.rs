//! Reads dates that are written in digits, in the order of their locale.

use super::calendar::{
    Found, Part, calendar_day, full_year, month_at, single, year_after, year_at,
};
use super::language::Language;
use super::lexicon::{Link, WEEKDAYS};
use super::time::{time, zone_end};
use super::token::Tokens;
use super::value::Moment;

/// 2026-03-03, 3/31/2026, 31.03.2026 and 03-Mar-26, with the time of a timestamp.
pub(super) fn numeric(tokens: &Tokens, at: usize) -> Option<Found> {
    let mark = ['-', '/', '.']
        .into_iter()
        .find(|&mark| tokens.at(at + 1).is(mark) && tokens.at(at + 3).is(mark))?;
    let parts = || (at + 1..at + 5).map(|part| tokens.at(part));
    // Spaced slashes, as in 6 / 22 / 2016, are a date only with a full year.
    let spaced =
        mark == '/' && parts().all(|part| part.near()) && year_at(tokens, at + 4).is_some();
    if !(spaced || parts().all(|part| part.touches())) {
        return None;
    }
    let named = month_at(tokens, at + 2);
    let middle = named.or_else(|| tokens.integer(at + 2, 1..=2))?;
    let (year, month, day_at) = if let Some(year) = year_at(tokens, at) {
        (year, middle, at + 4)
    } else {
        let locale = tokens.at(at).locale;
        let padded = [at, at + 2, at + 4]
            .iter()
            .any(|&part| tokens.str(part).starts_with('0') && tokens.at(part).len() == 2);
        // In English, 1.2.26 is a version and 10-12-14 a list of sizes.
        let dated = mark == '/'
            || named.is_some()
            || mark == '-' && padded
            || locale.language() != Language::English && (mark == '-' || padded);
        let short = tokens.integer(at + 4, 2..=2).filter(|_| dated);
        let year = year_at(tokens, at + 4).or(short.map(full_year))?;
        let first = tokens.integer(at, 1..=2)?;
        let day_leads =
            named.is_some() || first > 12 || (mark == '.' || locale.day_first()) && middle <= 12;
        if day_leads {
            (year, middle, at)
        } else {
            (year, first, at + 2)
        }
    };
    let day = (
        calendar_day(Some(year), month, tokens.integer(day_at, 1..=2)?)?,
        day_at,
    );
    let stamp = tokens.at(at + 5).reads("t") && tokens.at(at + 5).touches();
    let Some(((Moment::Time { minutes, .. }, core), end)) =
        stamp.then(|| time(tokens, at + 6)).flatten()
    else {
        return Some((day, None, at + 5));
    };
    let time = Moment::Time {
        minutes,
        either_half: false,
    };
    Some((day, Some((time, core)), zone_end(tokens, end)))
}

/// 4/22 or 22/4, by the locale where both are possible.
pub(super) fn yearless(tokens: &Tokens, at: usize, mark: char) -> Option<Part> {
    let inside = tokens.at(at).touches() && tokens.before(at, 1).is(mark);
    if !tokens.links_digits(at + 1, mark)
        || inside
        || tokens.links_digits(at + 3, mark)
        || tokens.links_digits(at + 3, '.')
    {
        return None;
    }
    let (first, second) = (tokens.integer(at, 1..=2)?, tokens.integer(at + 2, 1..=2)?);
    if first > 12 || tokens.at(at).locale.day_first() && second <= 12 {
        Some((calendar_day(None, second, first)?, at))
    } else {
        Some((calendar_day(None, first, second)?, at + 2))
    }
}

/// A date with no year that something marks as a date: "on 4/22", "04/22", "4/22, 2026" or the
/// German "22.4.".
pub(super) fn marked_yearless(tokens: &Tokens, at: usize) -> Option<Found> {
    let dotted = tokens.at(at).language() == Language::German
        && tokens.at(at + 3).is('.')
        && tokens.at(at + 3).touches();
    let (Moment::Day { month, day, .. }, core) =
        yearless(tokens, at, '/').or_else(|| yearless(tokens, at, '.').filter(|_| dotted))?
    else {
        return None;
    };
    let (dotted, before) = (tokens.at(at + 1).is('.'), tokens.before(at, 1));
    let (year, end) = year_after(tokens, at + 3 + usize::from(dotted));
    let padded = tokens.str(at).starts_with('0') || tokens.str(at + 2).starts_with('0');
    let introduced =
        (before.links(Link::On) || before.reads_any(&WEEKDAYS)) && !tokens.at(end).links(Link::Of);
    let marked = year.is_some() || padded || introduced || dotted && core == at;
    single(calendar_day(year, month.into(), day.into())?, core, end).filter(|_| marked)
}
