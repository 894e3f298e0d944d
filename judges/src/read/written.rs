//! One figure as it is written, before it is given a value.

use super::number::Numeral;
use super::token::{Kind, Tokens};
use super::value::{Figure, Form, Role, Unit};

/// One figure as it is written.
#[derive(Clone, Copy)]
pub(super) struct Written {
    pub numeral: Numeral,
    pub core: usize,
    pub end: usize,
    pub negative: bool,
    pub bracketed: bool,
    /// "Minus" is a sign in "minus five degrees", but not in "the fare minus $50".
    pub minus_word: bool,
    pub scale: u8,
    pub unit: Unit,
}

impl Written {
    pub fn figure(&self, tokens: &Tokens, labelled: bool, role: Role) -> Figure {
        let sign = if self.negative { -1.0 } else { 1.0 };
        // Adding zero turns a negative zero into zero.
        let times_ten_to = |power: i32| sign * self.numeral.times_ten_to(power) + 0.0;
        let power = i32::from(self.scale) - 2 * i32::from(self.unit.is_minor());
        let form = match self.bare_digits(tokens) {
            _ if labelled => Form::Code,
            _ if power != 0 => Form::Scaled,
            _ if self.is_year(tokens) => Form::Year,
            5.. => Form::LongDigits,
            _ => Form::Plain,
        };
        Figure {
            amount: times_ten_to(power),
            written: times_ten_to(0),
            unit: self.unit,
            form,
            role,
            either_sign: (self.bracketed || self.minus_word) && form != Form::Year,
        }
    }

    pub fn is_bare(&self) -> bool {
        self.unit == Unit::None && self.scale == 0 && !self.negative
    }

    /// How many digits it has, if it is nothing but digits.
    pub fn bare_digits(&self, tokens: &Tokens) -> usize {
        let token = tokens.at(self.core);
        let bare =
            self.is_bare() && token.kind == Kind::Digits && self.numeral.end == self.core + 1;
        if bare { token.len() } else { 0 }
    }

    pub fn is_year(&self, tokens: &Tokens) -> bool {
        self.bare_digits(tokens) == 4
            && matches!(tokens.integer(self.core, 4..=4), Some(1900..=2100))
    }
}
