//! What a piece of text means, apart from how it is spelt.

use std::ops::Range;

use super::currency_list;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unit {
    None,
    Percent,
    Currency(&'static str),
    Measure(&'static str),
}

impl Unit {
    pub fn is_money(self) -> bool {
        matches!(self, Self::Currency(_))
    }

    /// Whether it is a hundredth of a currency.
    pub fn is_minor(self) -> bool {
        matches!(self, Self::Currency("¢" | "pence"))
    }

    /// Whether the two can be one unit. No unit at all agrees with any.
    pub fn agrees_with(self, other: Self) -> bool {
        self == other || self.may_mean(other) || other.may_mean(self)
    }

    fn may_mean(self, other: Self) -> bool {
        match (self, other) {
            (Self::None, _)
            | (Self::Measure("pound"), Self::Currency("gbp" | "pence") | Self::Measure("lb")) => {
                true
            }
            (Self::Currency(shared), Self::Currency(other)) => {
                currency_list::may_mean(shared, other)
            }
            _ => false,
        }
    }
}

/// What a figure's spelling says about how closely it must be matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Plain,
    /// With a scale such as "million", or in cents.
    Scaled,
    /// Four bare digits from 1900 to 2100.
    Year,
    /// Five or more bare digits, which may be an identifier or an amount.
    LongDigits,
    /// Marked as an identifier, as in "#4821".
    Code,
}

/// What a figure is for, according to the words around it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// It has a unit, or may have left one out, as a table does.
    Amount,
    /// It is in words, which no table or JSON would use.
    Spelt,
    /// A count or a rank. It matches only its noun's unit, such as days in "2 long days".
    Count(Unit),
    /// A citation or a counter: "[2]", "step 3".
    Pointer,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Figure {
    pub amount: f64,
    /// The amount before its scale is applied.
    pub written: f64,
    pub unit: Unit,
    pub form: Form,
    pub role: Role,
    /// Whether the sign is uncertain: brackets mean a negative in accounts, but an aside in prose.
    pub either_sign: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Moment {
    Day {
        year: Option<u16>,
        month: u8,
        day: u8,
    },
    Month {
        year: u16,
        month: u8,
    },
    Quarter {
        year: Option<u16>,
        quarter: u8,
    },
    /// Minutes after midnight; "2:30" alone may be in either half of the day.
    Time {
        minutes: u16,
        either_half: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Value {
    Figure(Figure),
    Moment(Moment),
    /// The key of an identifier's text.
    Identifier(u64),
}

/// A value and its position in a text, counted in tokens.
#[derive(Clone, Debug)]
pub(crate) struct Mention {
    pub value: Value,
    /// The tokens that spell the value. The two ends of a range share them.
    pub run: Range<usize>,
    /// The main token, which is changed to plant an error.
    pub core: usize,
    /// Whether it can match a fact but is never picked as one, such as "one", "[2]" or "step 3".
    pub incidental: bool,
}
