//! Dates and times in their usual spellings. One with no zone is taken as UTC.

use std::str::FromStr;

use jiff::civil::{Date, Time};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::text::{CellError, Convention, excerpt, is_blank};

const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

/// How `01/02/2026` is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// As 1 February.
    DayFirst,
    /// As 2 January.
    MonthFirst,
}

impl FromStr for DateOrder {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "day-first" | "dmy" => Ok(Self::DayFirst),
            "month-first" | "mdy" => Ok(Self::MonthFirst),
            _ => Err("write `day-first` or `month-first`"),
        }
    }
}

/// Reads a time that is not in a column.
pub fn time(text: &str, order: Option<DateOrder>) -> Result<Option<Timestamp>, CellError> {
    Times::new(order).read(text)
}

/// Reads a column of dates or times.
#[derive(Clone, Copy, Debug)]
pub struct Times(Convention<DateOrder>);

impl Times {
    /// With the order, if the user gave it.
    pub fn new(order: Option<DateOrder>) -> Self {
        Self(Convention::new(order))
    }

    /// Notes what a cell shows of the column's order.
    pub fn learn(&mut self, text: &str) {
        self.readings(text.trim());
    }

    /// Reads a cell, and learns from it.
    pub fn read(&mut self, text: &str) -> Result<Option<Timestamp>, CellError> {
        if is_blank(text) {
            return Ok(None);
        }
        match (self.readings(text.trim()), self.0.settled()) {
            ((Some(one), Some(other)), None) if one != other => {
                Err(CellError::AmbiguousDate(excerpt(text)))
            }
            ((_, Some(time)), Some(DateOrder::MonthFirst))
            | ((Some(time), _) | (_, Some(time)), _) => Ok(Some(time)),
            ((None, None), _) => Err(CellError::NotATime(excerpt(text))),
        }
    }

    /// The time with the day first, and with the month first.
    fn readings(&mut self, text: &str) -> (Option<Timestamp>, Option<Timestamp>) {
        if let Some(time) = text.parse().ok().or_else(|| from_number(text)) {
            return (Some(time), Some(time));
        }
        let readings = spelled(&text.to_lowercase()).unwrap_or_default();
        match readings {
            (Some(_), None) => self.0.see(DateOrder::DayFirst),
            (None, Some(_)) => self.0.see(DateOrder::MonthFirst),
            _ => {}
        }
        readings
    }
}

/// The number of digits tells a spreadsheet's day number, 20260701 and the units of Unix time apart.
fn from_number(text: &str) -> Option<Timestamp> {
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
    let count = i128::from(whole.parse::<u64>().ok()?);
    let fraction: f64 = format!("0.{fraction}").parse().ok().filter(|f| *f < 1.0)?;
    let (count, nanoseconds): (i128, i128) = match whole.len() {
        5 => (count - 25_569, 86_400_000_000_000),
        8 => return at(whole.parse().ok()?, Time::midnight(), Offset::UTC),
        9 | 10 => (count, 1_000_000_000),
        12 | 13 => (count, 1_000_000),
        15 | 16 => (count, 1_000),
        18 | 19 => (count, 1),
        _ => return None,
    };
    let part = (fraction * nanoseconds as f64).round() as i128;
    Timestamp::from_nanosecond(count * nanoseconds + part).ok()
}

fn at(date: Date, time: Time, offset: Offset) -> Option<Timestamp> {
    offset.to_timestamp(date.to_datetime(time)).ok()
}

fn spelled(text: &str) -> Option<(Option<Timestamp>, Option<Timestamp>)> {
    let (date, clock) = match text.split_once(':') {
        Some((before, _)) => {
            text.split_at(before.trim_end_matches(|c: char| c.is_ascii_digit()).len())
        }
        None => (text, "0:00"),
    };
    let end = clock.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c));
    let (clock, rest) = clock.split_at(end.unwrap_or(clock.len()));
    let (time, zone) = time_of_day(clock, rest.trim())?;
    // `date` and C's ctime put the year last.
    let (zone, year) = match zone.rsplit_once(' ').unwrap_or(("", zone)) {
        (zone, year) if year.len() == 4 && year.starts_with(['1', '2']) => (zone, year),
        _ => (zone, ""),
    };
    let offset = offset(zone)?;
    let (day_first, month_first) = dates(&format!("{date} {year}"))?;
    let on = |date: Option<Date>| at(date?, time, offset);
    Some((on(day_first), on(month_first)))
}

/// The time, and what follows its AM or PM.
fn time_of_day<'a>(clock: &str, rest: &'a str) -> Option<(Time, &'a str)> {
    let padding = if clock.find(':') == Some(1) { "0" } else { "" };
    let time: Time = format!("{padding}{clock}").parse().ok()?;
    for (mark, is_late) in [("am", false), ("a.m.", false), ("pm", true), ("p.m.", true)] {
        if let Some(zone) = rest.strip_prefix(mark) {
            let hours = time.hour() % 12 + 12 * i8::from(is_late) - time.hour();
            let shift = SignedDuration::from_hours(hours.into());
            return Some((time.wrapping_add(shift), zone.trim()));
        }
    }
    Some((time, rest))
}

fn offset(zone: &str) -> Option<Offset> {
    let zone = zone.replace("utc", "").replace("gmt", "");
    let zone = zone.split_whitespace().next().unwrap_or("z");
    let midnight: Timestamp = format!("1970-01-01T00:00{zone}").parse().ok()?;
    Offset::from_seconds(i32::try_from(-midnight.as_second()).ok()?).ok()
}

fn dates(text: &str) -> Option<(Option<Date>, Option<Date>)> {
    let among = |names: &str, word: &str| {
        let mut names = names.split(' ');
        names.position(|name| word.len() >= 3 && name.starts_with(word))
    };
    let mut month = None;
    for word in text.split(|c: char| !c.is_alphabetic()) {
        let is_filler = ["", "t", "at", "of", "st", "nd", "rd", "th"].contains(&word);
        if !is_filler && among(WEEKDAYS, word).is_none() {
            month = Some(among(MONTHS, word)? as i8 + 1);
        }
    }
    let digits = text.split(|c: char| !c.is_ascii_digit());
    let numbers: Vec<&str> = digits.filter(|part| !part.is_empty()).collect();
    let date = |year: &str, month: Option<i8>, day: &str| {
        let century = match year.len() {
            2 => 2000,
            4 => 0,
            _ => return None,
        };
        let year = year.parse::<i16>().ok()? + century;
        Date::new(year, month?, day.parse().ok()?).ok()
    };
    let only = match (&numbers[..], month) {
        ([year, day], Some(_)) if year.len() == 4 => date(year, month, day),
        ([day, year], Some(_)) => date(year, month, day),
        ([year, month, day], None) if year.len() == 4 => date(year, month.parse().ok(), day),
        ([first, second, year], None) => {
            let day_first = date(year, second.parse().ok(), first);
            return Some((day_first, date(year, first.parse().ok(), second)));
        }
        _ => None,
    };
    Some((only, only))
}
