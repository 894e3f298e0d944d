//! Numbers with thousands separators and decimal commas.

use std::str::FromStr;

use super::text::{CellError, Convention, excerpt, is_blank};

/// The mark that starts a number's decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

impl FromStr for Decimal {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "point" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err("write `point` or `comma`"),
        }
    }
}

/// Reads a column of numbers.
#[derive(Clone, Copy, Debug)]
pub struct Numbers {
    decimal: Convention<Decimal>,
    whole: bool,
}

impl Numbers {
    /// For a column of measures, with the mark if the user gave it.
    pub fn new(decimal: Option<Decimal>) -> Self {
        Self {
            decimal: Convention::new(decimal),
            whole: false,
        }
    }

    /// For a column of counts, where `1,234` can only be over a thousand.
    pub fn counts(decimal: Option<Decimal>) -> Self {
        Self {
            whole: true,
            ..Self::new(decimal)
        }
    }

    /// Notes what a cell shows of the column's mark.
    pub fn learn(&mut self, text: &str) {
        if text.contains(['.', ',']) {
            self.readings(text);
        }
    }

    /// Takes the mark that the file's other columns agree on, if this one showed none.
    pub fn learn_from(&mut self, others: &[Self]) {
        if matches!(self.decimal, Convention::Unknown) {
            let marks = others.iter().filter_map(|other| other.decimal.settled());
            marks.for_each(|mark| self.decimal.see(mark));
        }
    }

    /// Reads a cell, and learns from it.
    pub fn read(&mut self, text: &str) -> Result<Option<f64>, CellError> {
        if let Ok(whole) = text.parse::<u32>() {
            return Ok(Some(whole.into()));
        }
        if is_blank(text) {
            return Ok(None);
        }
        match (self.readings(text), self.decimal.settled()) {
            ((Some(point), Some(comma)), None) if point != comma => {
                Err(CellError::AmbiguousNumber(excerpt(text)))
            }
            ((_, Some(value)), Some(Decimal::Comma)) | ((Some(value), _) | (_, Some(value)), _) => {
                Ok(Some(value))
            }
            ((None, None), _) => Err(CellError::NotANumber(excerpt(text))),
        }
    }

    /// The value with a decimal point, and with a decimal comma.
    fn readings(&mut self, text: &str) -> (Option<f64>, Option<f64>) {
        let (point, comma) = (parse(text, '.', ','), parse(text, ',', '.'));
        let is_count = |value: &f64| !self.whole || value.fract() == 0.0;
        match (point.filter(is_count), comma.filter(is_count)) {
            (Some(_), None) => self.decimal.see(Decimal::Point),
            (None, Some(_)) => self.decimal.see(Decimal::Comma),
            _ => {}
        }
        (point, comma)
    }
}

fn parse(text: &str, decimal: char, thousands: char) -> Option<f64> {
    let text = text.trim().replace('\u{2212}', "-");
    let (whole, fraction) = text.split_once(decimal).unwrap_or((&text, ""));
    let separators = [thousands, ' ', '\u{A0}', '\u{202F}', '\u{2009}', '\'', '’'];
    let groups: Vec<&str> = whole
        .trim_start_matches(['-', '+'])
        .split(separators)
        .collect();
    if let [first, middle @ .., last] = &groups[..] {
        // Groups of two are the Indian way, as in 1,23,456.
        let is_grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && middle.iter().all(|group| (2..=3).contains(&group.len()))
            && last.len() == 3
            && groups.concat().bytes().all(|byte| byte.is_ascii_digit());
        if !is_grouped {
            return None;
        }
    }
    let mut plain = whole.replace(separators, "");
    if !fraction.is_empty() {
        plain = format!("{plain}.{fraction}");
    }
    plain.parse().ok().filter(|value: &f64| value.is_finite())
}
