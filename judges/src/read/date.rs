//! Reads days, months and quarters, and places times of day among them.

use super::calendar::{
    Found, calendar_day, month_at, short_quarter, single, spelt_year, trailing_year, year_after,
    year_at,
};
use super::date_digits::{marked_yearless, numeric, yearless};
use super::language::Language;
use super::lexicon::{Keyword, Link};
use super::time::time;
use super::token::{Kind, Tokens};
use super::value::{Mention, Moment, Value};
use super::{fiscal, foreign_number, identifier, spelt};

/// Adds the date or time that starts at `at`, and returns where it ends.
pub(super) fn read(tokens: &Tokens, at: usize, found: &mut Vec<Mention>) -> Option<usize> {
    let Some((first, second, end)) = find(tokens, at) else {
        // With nothing to mark it as a date, "4/22" is read both as two numbers and as a date.
        found.extend(yearless(tokens, at, '/').map(|(moment, core)| Mention {
            value: Value::Moment(moment),
            run: at..at + 3,
            core,
            incidental: true,
        }));
        return None;
    };
    for (moment, core) in [Some(first), second].into_iter().flatten() {
        found.push(Mention {
            value: Value::Moment(moment),
            run: at..end,
            core,
            incidental: false,
        });
    }
    found.extend(fiscal::name(tokens, at..end));
    Some(end)
}

pub(super) fn starts(tokens: &Tokens, at: usize) -> bool {
    find(tokens, at).is_some()
}

fn find(tokens: &Tokens, at: usize) -> Option<Found> {
    let token = tokens.at(at);
    let found = match token.kind {
        Kind::Digits if token.len() == 4 => numeric(tokens, at).or_else(|| year_first(tokens, at)),
        Kind::Digits if token.len() <= 2 => numeric(tokens, at)
            .or_else(|| marked_yearless(tokens, at))
            .or_else(|| time(tokens, at).map(|(part, end)| (part, None, end)))
            .or_else(|| day_first(tokens, at))
            .or_else(|| quarter(tokens, at)),
        Kind::Word => month_first(tokens, at)
            .or_else(|| day_first(tokens, at))
            .or_else(|| quarter(tokens, at))
            .or_else(|| fiscal::quarter(tokens, at)),
        _ => None,
    }?;
    // A hyphen may lead on to another date or time, as in 9:00-17:00.
    let ranges = tokens.links_digits(found.2, '-')
        && tokens.at(found.2 + 1).len() <= 2
        && tokens.links_digits(found.2 + 2, ':');
    (ranges || !identifier::continues(tokens, found.2)).then_some(found)
}

/// 2026-03, 2026 March 3, 2026 Q3 and 2026-Q3.
fn year_first(tokens: &Tokens, at: usize) -> Option<Found> {
    let year = year_at(tokens, at).filter(|&year| year >= 1900)?;
    if tokens.links_digits(at + 1, '-') {
        let month = tokens
            .integer(at + 2, 2..=2)
            .filter(|month| (1..=12).contains(month))? as u8;
        return single(Moment::Month { year, month }, at + 2, at + 3);
    }
    let name = at + 1 + usize::from(tokens.at(at + 1).is(','));
    let month_day = month_first(tokens, name).filter(|_| tokens.at(name).near());
    if let Some(((moment, core), None, end)) = month_day
        && let Moment::Day {
            year: None,
            month,
            day,
        } = moment
    {
        return single(
            calendar_day(Some(year), month.into(), day.into())?,
            core,
            end,
        );
    }
    let letter = at + 1 + usize::from(tokens.at(at + 1).is('-'));
    let quarter = short_quarter(tokens, letter).filter(|_| tokens.at(letter).near())?;
    let year = Some(year);
    single(Moment::Quarter { year, quarter }, letter + 1, letter + 2)
}

/// A month's name with the full stop of its abbreviation.
fn month_name(tokens: &Tokens, at: usize) -> Option<(u16, usize)> {
    let month = month_at(tokens, at)?;
    let shortened = tokens.at(at).len() == 3 && month != 5
        || tokens.at(at).reads_any(&["sept", "janv", "juil"])
        || tokens.str(at) == "févr";
    Some((
        month,
        at + 1 + usize::from(shortened && tokens.at(at + 1).is('.')),
    ))
}

/// "3", "3rd", "third" or "twenty-third".
fn day_number(tokens: &Tokens, at: usize) -> Option<(u16, usize)> {
    let next = tokens.at(at + 1);
    if let Some(day) = tokens.integer(at, 1..=2) {
        let longer = ['.', ':']
            .into_iter()
            .any(|mark| tokens.links_digits(at + 1, mark))
            || tokens.links_digits(at + 1, ',') && tokens.at(at + 2).len() == 3
            || next.is('%')
            || matches!(next.keyword(), Some(Keyword::Scale(_)));
        let suffix = next.touches() && next.reads_any(&["st", "nd", "rd", "th", "er"])
            || next.touches() && matches!(tokens.str(at + 1), "º" | "°")
            || next.is('.')
                && tokens.at(at).language() == Language::German
                && opens_date(tokens, at + 2);
        return (!longer).then_some((day, at + 1 + usize::from(suffix)));
    }
    let ones = at + 1 + usize::from(next.is('-'));
    match (tokens.at(at).keyword(), tokens.at(ones).keyword()) {
        (Some(Keyword::Ordinal(day)), _) => Some((day.into(), at + 1)),
        (Some(Keyword::Cardinal(tens @ (20 | 30))), Some(Keyword::Ordinal(day @ 1..=9))) => {
            Some(((tens + day).into(), ones + 1))
        }
        (Some(Keyword::Cardinal(_)), _) => {
            // The numbers in "In March two people left" and "one may" are not days.
            let (day, end) = spelt::below_hundred(tokens, at)?;
            let closed = tokens.ends_clause(end) || trailing_year(tokens, end).is_some();
            closed.then_some((day as u16, end))
        }
        (Some(Keyword::Article), _) => None,
        _ => foreign_number::spelt_number(tokens, at)
            .and_then(|spelt| Some((spelt.value.try_into().ok()?, spelt.end))),
    }
}

/// Whether a month, or the rest of a range of days, follows the stop of a German ordinal.
fn opens_date(tokens: &Tokens, at: usize) -> bool {
    let token = tokens.at(at);
    month_at(tokens, at).is_some() || token.is_any(&['-', '–']) || token.links(Link::To)
}

/// A day, or a range of days within a month: their numbers and core tokens, and the end.
fn days(tokens: &Tokens, at: usize) -> Option<(Days, usize)> {
    let (day, end) = day_number(tokens, at)?;
    let link = tokens.at(end);
    let linked = link.is_any(&['-', '–']) && link.touches() == tokens.at(end + 1).touches()
        || link.links(Link::To);
    let last = (linked && link.near() && tokens.at(end + 1).near())
        .then(|| day_number(tokens, end + 1))
        .flatten();
    // In "March 3 - 12 units" the second number is not a day.
    let ends = |after: usize| {
        let next = tokens.at(after);
        link.touches()
            || next.kind != Kind::Word
            || !next.near()
            || month_at(tokens, after).is_some()
    };
    let last = last.filter(|&(last, after)| last > day && last <= 31 && ends(after));
    let days = Days {
        first: (day, at),
        last: last.map(|(last, _)| (last, end + 1)),
    };
    Some((days, last.map_or(end, |(_, after)| after)))
}

/// Each day's number and token.
struct Days {
    first: (u16, usize),
    last: Option<(u16, usize)>,
}

impl Days {
    fn of(&self, month: u16, year: Option<u16>, end: usize) -> Option<Found> {
        let part = |(day, core)| Some((calendar_day(year, month, day)?, core));
        Some((part(self.first)?, self.last.and_then(part), end))
    }
}

/// "May" and "march" are verbs too, so in lower case they need a year.
fn is_plausible(tokens: &Tokens, name: usize, year: Option<u16>) -> bool {
    let token = tokens.at(name);
    token.capital || year.is_some() || !token.reads_any(&["may", "march", "mar"])
}

/// March 3, March 3rd 2026, March 3–5, 2026 and March 2026.
fn month_first(tokens: &Tokens, at: usize) -> Option<Found> {
    let (month, after) = month_name(tokens, at)?;
    // "June, 22 2016" needs its year, or "in June, 22 people left" would be a day.
    let comma = tokens.at(after).is(',')
        && day_number(tokens, after + 1)
            .is_some_and(|(_, end)| trailing_year(tokens, end).is_some());
    let day_at =
        after + usize::from(tokens.at(after).reads("the") || is_tight_link(tokens, after) || comma);
    // In "March two thousand and six" the number is the year.
    let is_day = tokens.at(day_at).near() && spelt_year(tokens, day_at).is_none();
    let Some((days, end)) = days(tokens, day_at).filter(|_| is_day) else {
        let (year, end) = trailing_year(tokens, after)?;
        let month = month as u8;
        return single(Moment::Month { year, month }, at, end);
    };
    let (year, end) = year_after(tokens, end);
    let ordinal =
        tokens.before(end, 1).kind == Kind::Word && tokens.at(day_at).kind == Kind::Digits;
    (ordinal || is_plausible(tokens, at, year)).then(|| days.of(month, year, end))?
}

/// 3 March, 3rd of March 2026 and 3–5 March.
fn day_first(tokens: &Tokens, at: usize) -> Option<Found> {
    let (days, after) = days(tokens, at)?;
    let link =
        after + usize::from(tokens.at(after).reads("day") && tokens.at(after + 1).reads("of"));
    let comma = tokens.at(link).is(',')
        && trailing_year(tokens, link + 2).is_some()
        && tokens.before(link, 1).kind == Kind::Word;
    let name =
        link + usize::from(tokens.at(link).links(Link::Of) || is_tight_link(tokens, link) || comma);
    let (month, end) = month_name(tokens, name).filter(|_| tokens.at(name).near())?;
    let (year, end) =
        trailing_year(tokens, end).map_or((None, name + 1), |(year, end)| (Some(year), end));
    // In "flight 12 March 3" the month belongs to the number after it.
    let claimed = year.is_none()
        && tokens.at(end).near()
        && tokens.at(end).kind == Kind::Digits
        && day_number(tokens, end).is_some();
    (!claimed && (name > after || is_plausible(tokens, name, year)))
        .then(|| days.of(month, year, end))?
}

/// The mark in "3-Mar" or "Mar/3".
fn is_tight_link(tokens: &Tokens, at: usize) -> bool {
    tokens.at(at).is_any(&['-', '/']) && tokens.at(at).touches() && tokens.at(at + 1).touches()
}

/// Q3, Q3 2026 and "third quarter of 2026".
fn quarter(tokens: &Tokens, at: usize) -> Option<Found> {
    let (quarter, core, end) = match short_quarter(tokens, at) {
        Some(quarter) => (quarter, at + 1, at + 2),
        None => {
            let (number, after) =
                day_number(tokens, at).filter(|(number, _)| (1..=4).contains(number))?;
            let word = after + usize::from(tokens.at(after).is('-'));
            let ordinal = tokens.before(after, 1).kind == Kind::Word;
            (ordinal && tokens.at(word).reads("quarter")).then_some((number as u8, at, word + 1))?
        }
    };
    let (year, end) = year_after(tokens, end);
    single(Moment::Quarter { year, quarter }, core, end)
}
