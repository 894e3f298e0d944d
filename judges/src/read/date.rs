//! Reads days, months, quarters and times of day.

use super::identifier;
use super::lexicon::Keyword;
use super::token::{Kind, Tokens};
use super::value::{Mention, Moment, Value};

/// A moment with its core token.
type Part = (Moment, usize);

/// A moment, the second of a range or a timestamp, and where they end.
type Found = (Part, Option<Part>, usize);

/// Adds the date or time that starts at `at`, and returns where it ends.
pub(super) fn read(tokens: &Tokens, at: usize, found: &mut Vec<Mention>) -> Option<usize> {
    let (first, second, end) = find(tokens, at)?;
    for (moment, core) in [Some(first), second].into_iter().flatten() {
        found.push(Mention {
            value: Value::Moment(moment),
            run: at..end,
            core,
            incidental: false,
        });
    }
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
            .or_else(|| time(tokens, at).map(|(part, end)| (part, None, end)))
            .or_else(|| day_first(tokens, at))
            .or_else(|| quarter(tokens, at)),
        Kind::Word => month_first(tokens, at)
            .or_else(|| day_first(tokens, at))
            .or_else(|| quarter(tokens, at)),
        _ => None,
    }?;
    // A hyphen may lead on to another date or time, as in 9:00-17:00.
    let ranges = tokens.links_digits(found.2, '-')
        && tokens.at(found.2 + 1).len() <= 2
        && tokens.links_digits(found.2 + 2, ':');
    (ranges || !identifier::continues(tokens, found.2)).then_some(found)
}

fn calendar_day(year: Option<u16>, month: u16, day: u16) -> Option<Moment> {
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

fn year_at(tokens: &Tokens, at: usize) -> Option<u16> {
    tokens
        .integer(at, 4..=4)
        .filter(|year| (1000..=2199).contains(year))
}

/// 2026-03-03, 3/31/2026, 31.03.2026 and 03-Mar-26, with the time of a timestamp.
fn numeric(tokens: &Tokens, at: usize) -> Option<Found> {
    let mark = ['-', '/', '.']
        .into_iter()
        .find(|&mark| tokens.links_digits(at + 3, mark))?;
    if !(tokens.at(at + 1).is(mark) && tokens.at(at + 1).glued() && tokens.at(at + 2).glued()) {
        return None;
    }
    let named = month_at(tokens, at + 2);
    let middle = named.or_else(|| tokens.integer(at + 2, 1..=2))?;
    let (year, month, day_at) = if let Some(year) = year_at(tokens, at) {
        (year, middle, at + 4)
    } else {
        let short = tokens
            .integer(at + 4, 2..=2)
            .filter(|_| mark == '/' || named.is_some());
        let year = year_at(tokens, at + 4).or(short.map(full_year))?;
        let first = tokens.integer(at, 1..=2)?;
        let day_leads = named.is_some() || first > 12 || mark == '.' && middle <= 12;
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
    let stamp = tokens.at(at + 5).says("t") && tokens.at(at + 5).glued();
    Some(match stamp.then(|| time(tokens, at + 6)).flatten() {
        Some(((Moment::Time { minutes, .. }, core), end)) => (
            day,
            Some((
                Moment::Time {
                    minutes,
                    either_half: false,
                },
                core,
            )),
            zone_end(tokens, end),
        ),
        _ => (day, None, at + 5),
    })
}

fn full_year(short: u16) -> u16 {
    short + if short < 70 { 2000 } else { 1900 }
}

fn zone_end(tokens: &Tokens, at: usize) -> usize {
    if tokens.links_digits(at, '+') || tokens.links_digits(at, '-') {
        at + if tokens.links_digits(at + 2, ':') {
            4
        } else {
            2
        }
    } else {
        at
    }
}

/// 2026-03, 2026 Q3 and 2026-Q3.
fn year_first(tokens: &Tokens, at: usize) -> Option<Found> {
    let year = year_at(tokens, at).filter(|&year| year >= 1900)?;
    if tokens.links_digits(at + 1, '-') {
        let month = tokens
            .integer(at + 2, 2..=2)
            .filter(|month| (1..=12).contains(month))? as u8;
        return Some(((Moment::Month { year, month }, at + 2), None, at + 3));
    }
    let letter = at + 1 + usize::from(tokens.at(at + 1).is('-'));
    let quarter = short_quarter(tokens, letter).filter(|_| tokens.at(letter).near())?;
    Some((
        (
            Moment::Quarter {
                year: Some(year),
                quarter,
            },
            letter + 1,
        ),
        None,
        letter + 2,
    ))
}

fn month_at(tokens: &Tokens, at: usize) -> Option<u16> {
    match tokens.at(at).keyword()? {
        Keyword::Month(month) => Some(month.into()),
        _ => None,
    }
}

/// A month's name with the full stop of its abbreviation.
fn month_name(tokens: &Tokens, at: usize) -> Option<(u16, usize)> {
    let month = month_at(tokens, at)?;
    let shortened = tokens.at(at).len() == 3 && month != 5 || tokens.at(at).says("sept");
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
        let suffix = next.glued() && next.says_any(&["st", "nd", "rd", "th"]);
        return (!longer).then_some((day, at + 1 + usize::from(suffix)));
    }
    let ones = at + 1 + usize::from(next.is('-'));
    match (tokens.at(at).keyword()?, tokens.at(ones).keyword()) {
        (Keyword::Ordinal(day), _) => Some((day.into(), at + 1)),
        (Keyword::Cardinal(tens @ (20 | 30)), Some(Keyword::Ordinal(day @ 1..=9))) => {
            Some(((tens + day).into(), ones + 1))
        }
        _ => None,
    }
}

/// A day, or a range of days within a month: their numbers and core tokens, and the end.
fn days(tokens: &Tokens, at: usize) -> Option<(Days, usize)> {
    let (day, end) = day_number(tokens, at)?;
    let link = tokens.at(end);
    let linked =
        link.is_any(&['-', '–']) && link.glued() == tokens.at(end + 1).glued() || link.says("to");
    let last = (linked && link.near() && tokens.at(end + 1).near())
        .then(|| day_number(tokens, end + 1))
        .flatten();
    // In "March 3 - 12 units" the second number is no day.
    let ends = |after: usize| {
        let next = tokens.at(after);
        link.glued() || next.kind != Kind::Word || !next.near() || month_at(tokens, after).is_some()
    };
    Some(
        match last.filter(|&(last, after)| last > day && last <= 31 && ends(after)) {
            Some((last, after)) => (
                Days {
                    first: (day, at),
                    last: Some((last, end + 1)),
                },
                after,
            ),
            None => (
                Days {
                    first: (day, at),
                    last: None,
                },
                end,
            ),
        },
    )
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

/// The year that follows a day, month or quarter, and the end.
fn trailing_year(tokens: &Tokens, end: usize) -> Option<(u16, usize)> {
    let link = tokens.at(end);
    let at = end
        + usize::from(link.is(',') || link.says("of") || link.is_any(&['-', '/']) && link.glued());
    let at = at + usize::from(tokens.at(at).says("fy"));
    if !link.near() || !tokens.at(at).near() {
        return None;
    }
    if tokens.at(at).is('\'') && tokens.at(at + 1).glued() {
        return tokens
            .integer(at + 1, 2..=2)
            .map(|year| (full_year(year), at + 2));
    }
    let amount = tokens.links_digits(at + 1, '.');
    year_at(tokens, at)
        .filter(|_| !amount)
        .map(|year| (year, at + 1))
}

/// "May" and "march" are verbs too, so in lower case they need a year.
fn is_plausible(tokens: &Tokens, name: usize, year: Option<u16>) -> bool {
    let token = tokens.at(name);
    token.capital || year.is_some() || !token.says_any(&["may", "march", "mar"])
}

/// March 3, March 3rd 2026, March 3–5, 2026 and March 2026.
fn month_first(tokens: &Tokens, at: usize) -> Option<Found> {
    let (month, after) = month_name(tokens, at)?;
    let day_at = after + usize::from(tokens.at(after).says("the"));
    let Some((days, end)) = days(tokens, day_at).filter(|_| tokens.at(day_at).near()) else {
        let (year, end) = trailing_year(tokens, after)?;
        return Some((
            (
                Moment::Month {
                    year,
                    month: month as u8,
                },
                at,
            ),
            None,
            end,
        ));
    };
    let (year, end) =
        trailing_year(tokens, end).map_or((None, end), |(year, end)| (Some(year), end));
    let ordinal =
        tokens.before(end, 1).kind == Kind::Word && tokens.at(day_at).kind == Kind::Digits;
    (ordinal || is_plausible(tokens, at, year)).then(|| days.of(month, year, end))?
}

/// 3 March, 3rd of March 2026 and 3–5 March.
fn day_first(tokens: &Tokens, at: usize) -> Option<Found> {
    let (days, after) = days(tokens, at)?;
    let name = after + usize::from(tokens.at(after).says("of"));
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

fn short_quarter(tokens: &Tokens, at: usize) -> Option<u8> {
    let number = (tokens.at(at).says("q") && tokens.at(at + 1).glued())
        .then(|| tokens.integer(at + 1, 1..=1))??;
    (1..=4).contains(&number).then_some(number as u8)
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
            (ordinal && tokens.at(word).says("quarter")).then_some((number as u8, at, word + 1))?
        }
    };
    let (year, end) =
        trailing_year(tokens, end).map_or((None, end), |(year, end)| (Some(year), end));
    Some(((Moment::Quarter { year, quarter }, core), None, end))
}

/// 14:30, 14:30:05.250Z, 2:30 PM and 2pm. Seconds are passed over.
fn time(tokens: &Tokens, at: usize) -> Option<(Part, usize)> {
    let hour = tokens.integer(at, 1..=2).filter(|&hour| hour < 24)?;
    let (mut minute, mut end) = (0, at + 1);
    if tokens.links_digits(end, ':') {
        (minute, end) = (
            tokens
                .integer(end + 1, 2..=2)
                .filter(|&minute| minute < 60)?,
            end + 2,
        );
        if tokens.links_digits(end, ':') {
            end += if tokens.links_digits(end + 2, '.') {
                4
            } else {
                2
            };
        }
        end += usize::from(tokens.at(end).glued() && tokens.at(end).says("z"));
    }
    let on_dial = (1..=12).contains(&hour);
    let (hour, either_half, end) = match half_of_day(tokens, end).filter(|_| on_dial) {
        Some((offset, end)) => (hour % 12 + offset, false, end),
        None if end == at + 1 => return None,
        None => (
            hour,
            on_dial && end == at + 3 && !tokens.str(at).starts_with('0'),
            end,
        ),
    };
    Some((
        (
            Moment::Time {
                minutes: hour * 60 + minute,
                either_half,
            },
            at,
        ),
        end,
    ))
}

/// The hours that "am" or "p.m." adds, and its end.
fn half_of_day(tokens: &Tokens, at: usize) -> Option<(u16, usize)> {
    let token = tokens.at(at);
    let dotted = tokens.at(at + 1).is('.') && tokens.at(at + 2).says("m");
    let (names, end) = if dotted {
        (["a", "p"], at + 3)
    } else {
        (["am", "pm"], at + 1)
    };
    let half = names
        .iter()
        .position(|name| token.near() && token.says(name))?;
    Some((12 * half as u16, end))
}
