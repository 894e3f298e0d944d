//! An unsigned number, held exactly while its parts are read.

use super::lexicon::Keyword;
use super::token::Tokens;

/// `digits` times ten to the `power`. They are kept apart so that 1.2 million is exactly 1,200,000.
#[derive(Clone, Copy, Debug)]
pub(super) struct Numeral {
    pub digits: u64,
    pub power: i32,
    /// A fraction that is added, as in "2½".
    pub part: f64,
    /// The scale that closed a number in words, such as "two million".
    pub scale: u8,
    pub end: usize,
}

impl Numeral {
    pub fn whole(digits: u64, end: usize) -> Self {
        Self::scaled(digits, 0, end)
    }

    pub fn scaled(total: u64, scale: u8, end: usize) -> Self {
        Self {
            digits: total,
            power: -i32::from(scale),
            part: 0.0,
            scale,
            end,
        }
    }

    pub fn plus(self, numerator: u64, denominator: u64, end: usize) -> Self {
        Self {
            part: numerator as f64 / denominator as f64,
            end,
            ..self
        }
    }

    /// Appends decimal places.
    pub fn with_places(mut self, digits: &str, end: usize) -> Self {
        self.power -= self.append(digits);
        Self { end, ..self }
    }

    pub fn is_whole(&self) -> bool {
        self.power == 0 && self.part == 0.0
    }

    pub fn times_ten_to(&self, power: i32) -> f64 {
        let shift = |value: f64, power: i32| {
            if power < 0 {
                value / 10f64.powi(-power)
            } else {
                value * 10f64.powi(power)
            }
        };
        shift(self.digits as f64, self.power + power) + shift(self.part, power)
    }

    /// Appends digits, and returns how many there was room for.
    pub fn append(&mut self, digits: &str) -> i32 {
        let mut taken = 0;
        for digit in digits.bytes().take(30) {
            if self.digits >= u64::MAX / 100 {
                break;
            }
            self.digits = self.digits * 10 + u64::from(digit - b'0');
            taken += 1;
        }
        taken
    }
}

pub(super) fn scale_at(tokens: &Tokens, at: usize) -> Option<u8> {
    match tokens.at(at).keyword() {
        Some(Keyword::Scale(power)) if tokens.at(at).near() => Some(power),
        _ => None,
    }
}
