//! Decides whether a value in a text states a fact, with an index for binary search.

use super::token::join_keys;
use super::value::{Figure, Form, Moment, Role, Unit, Value};

const MONEY_TOLERANCE: f64 = 0.005;
const NUMBER_TOLERANCE: f64 = 0.01;
const WIDEST_TOLERANCE: f64 = MONEY_TOLERANCE.max(NUMBER_TOLERANCE);
/// Keeps a figure that lies exactly on the tolerance inside it.
const ROUNDING: f64 = 1e-9;

/// The two sides of a match. Matching is not symmetric: a day states its month, but not the
/// reverse.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Side {
    Text,
    Fact,
}

/// The properties that decide which figures a figure may match, and how closely.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Class {
    unit: Unit,
    form: Form,
    role: Role,
    /// The figure as a table might hold it: 1.2 for $1.2M, 0.125 for 12.5%.
    unscaled: bool,
}

impl Class {
    fn is_bare(self) -> bool {
        self.unit == Unit::None && self.form != Form::Scaled
    }

    /// Whether its role lets it stand for a figure in this unit.
    fn may_take(self, unit: Unit) -> bool {
        match self.role {
            _ if unit == Unit::None => true,
            Role::Amount => true,
            Role::Count(noun) => noun != Unit::None && noun.agrees_with(unit),
            Role::Spelt | Role::Pointer => false,
        }
    }
}

/// The relative difference that is allowed, if the two can match at all.
fn tolerance(fact: Class, text: Class) -> Option<f64> {
    let needs_bare = fact.unscaled || fact.form == Form::Code;
    // "$12" states the fact "twelve", but "twelve" does not state "$12".
    let adds_unit = fact.role == Role::Spelt && !text.unscaled;
    if !fact.unit.agrees_with(text.unit)
        || !(adds_unit || fact.may_take(text.unit))
        || !text.may_take(fact.unit)
        || text.role == Role::Pointer && fact.role != Role::Pointer
        || needs_bare && !text.is_bare()
        || text.unscaled && !fact.is_bare()
    {
        return None;
    }
    Some(match (fact.form, text.form) {
        (Form::Code, _) | (Form::Year, _) | (_, Form::Year) => 0.0,
        (Form::LongDigits, Form::LongDigits | Form::Code) => 0.0,
        _ if fact.unit.is_money() || text.unit.is_money() => MONEY_TOLERANCE,
        _ => NUMBER_TOLERANCE,
    })
}

/// Calls `each` with every amount that a figure may stand for.
fn amounts(figure: Figure, mut each: impl FnMut(Class, f64)) {
    let class = |unscaled| Class {
        unit: figure.unit,
        form: figure.form,
        role: figure.role,
        unscaled,
    };
    let unscaled = match figure.unit {
        Unit::Percent => Some(figure.amount / 100.0),
        Unit::Currency(_) if figure.form == Form::Scaled => Some(figure.written),
        _ => None,
    };
    let mut signed = |class, amount: f64| {
        each(class, amount);
        if figure.either_sign {
            each(class, -amount);
        }
    };
    signed(class(false), figure.amount);
    if let Some(amount) = unscaled {
        signed(class(true), amount);
    }
}

/// Calls `each` with a value's keys. Dates and identifiers match when the two sides share a key.
fn keys(value: Value, side: Side, mut each: impl FnMut(u64)) {
    // Placeholder years. A text's date has both if it gives no year, and only ANY if it gives one.
    const ANY: u16 = u16::MAX;
    const UNSTATED: u16 = u16::MAX - 1;
    const QUARTER: u8 = 13;
    const TIME: u8 = 14;
    let key =
        |year: u16, month: u8, day: u16| join_keys([0x5eed, year.into(), month.into(), day.into()]);
    let (year, month, day) = match value {
        Value::Identifier(key) => return each(key),
        Value::Figure(Figure {
            form: Form::Year,
            amount,
            ..
        }) if side == Side::Fact => {
            return each(key(amount as u16, 0, 0));
        }
        Value::Figure(_) => return,
        Value::Moment(Moment::Time {
            minutes,
            either_half,
        }) => {
            if either_half {
                each(key(0, TIME, (minutes + 720) % 1440));
            }
            return each(key(0, TIME, minutes));
        }
        Value::Moment(Moment::Month { year, month }) => (Some(year), month, 0),
        Value::Moment(Moment::Day { year, month, day }) => (year, month, day.into()),
        Value::Moment(Moment::Quarter { year, quarter }) => (year, QUARTER, quarter.into()),
    };
    let years: &[u16] = match (side, year) {
        (Side::Fact, Some(year)) => &[year, UNSTATED],
        (Side::Fact, None) => &[ANY],
        (Side::Text, None) => &[ANY, UNSTATED],
        (Side::Text, Some(year)) => &[year, ANY],
    };
    years.iter().for_each(|&year| each(key(year, month, day)));
    // A date in a text also states its month and its year.
    if let (Side::Text, Some(year)) = (side, year) {
        each(key(year, month, 0));
        each(key(year, 0, 0));
    }
}

/// The values of one side, indexed for matching with the other's. Each may have a tag.
#[derive(Debug)]
pub(crate) struct ValueIndex<Tag = ()> {
    side: Side,
    keys: Vec<(u64, Tag)>,
    amounts: Vec<(Class, Vec<(f64, Tag)>)>,
}

impl ValueIndex {
    pub fn new(side: Side, values: impl IntoIterator<Item = Value>) -> Self {
        Self::tagged(side, values.into_iter().map(|value| (value, ())))
    }
}

impl<Tag: Copy + Ord> ValueIndex<Tag> {
    pub fn tagged(side: Side, values: impl IntoIterator<Item = (Value, Tag)>) -> Self {
        let mut index = Self {
            side,
            keys: Vec::new(),
            amounts: Vec::new(),
        };
        for (value, tag) in values {
            keys(value, side, |key| index.keys.push((key, tag)));
            let Value::Figure(figure) = value else {
                continue;
            };
            amounts(figure, |class, amount| {
                match index.amounts.iter_mut().find(|(known, _)| *known == class) {
                    Some((_, list)) => list.push((amount, tag)),
                    None => index.amounts.push((class, vec![(amount, tag)])),
                }
            });
        }
        index.keys.sort_unstable();
        for (_, list) in &mut index.amounts {
            list.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            list.dedup();
        }
        index
    }

    /// Whether any value matches this one, with tolerances multiplied by `slack`.
    pub fn matches(&self, value: Value, slack: f64) -> bool {
        let mut found = false;
        keys(value, self.other_side(), |key| {
            found |= self.keys.binary_search_by_key(&key, |held| held.0).is_ok()
        });
        self.each_list(value, slack, |list, amount, margin| {
            let first = list.partition_point(|held| held.0 < amount - margin);
            found |= (list.get(first)).is_some_and(|held| held.0 <= amount + margin);
        });
        found
    }

    /// The sorted tags of the values that match this one. If many match, only about `most` of the
    /// closest are returned.
    pub fn matching(&self, value: Value, most: usize) -> Vec<Tag> {
        let mut tags = Vec::new();
        keys(value, self.other_side(), |key| {
            let from = &self.keys[self.keys.partition_point(|held| held.0 < key)..];
            let equal = from.iter().take_while(|held| held.0 == key);
            tags.extend(equal.take(most).map(|held| held.1));
        });
        self.each_list(value, 1.0, |list, amount, margin| {
            let (below, above) = list.split_at(list.partition_point(|held| held.0 < amount));
            let below = below
                .iter()
                .rev()
                .take_while(|held| held.0 >= amount - margin);
            let above = above.iter().take_while(|held| held.0 <= amount + margin);
            tags.extend(below.take(most).chain(above.take(most)).map(|held| held.1));
        });
        tags.sort_unstable();
        tags.dedup();
        tags
    }

    fn other_side(&self) -> Side {
        match self.side {
            Side::Text => Side::Fact,
            Side::Fact => Side::Text,
        }
    }

    /// Visits each list in which a figure may find a match, with the amount to look for and its
    /// margin.
    fn each_list(&self, value: Value, slack: f64, mut visit: impl FnMut(&[(f64, Tag)], f64, f64)) {
        let Value::Figure(figure) = value else { return };
        amounts(figure, |asked, amount| {
            let margin = |tolerance: f64| {
                amount.abs() * (tolerance * slack * (1.0 + ROUNDING) + f64::EPSILON)
            };
            let widest = amount - margin(WIDEST_TOLERANCE)..=amount + margin(WIDEST_TOLERANCE);
            for (held, list) in &self.amounts {
                // Most lists have nothing near, which is quicker to see than whether classes agree.
                let near = list.get(list.partition_point(|held| held.0 < *widest.start()));
                if !near.is_some_and(|held| widest.contains(&held.0)) {
                    continue;
                }
                let tolerance = match self.side {
                    Side::Text => tolerance(asked, *held),
                    Side::Fact => tolerance(*held, asked),
                };
                if let Some(tolerance) = tolerance {
                    visit(list, amount, margin(tolerance));
                }
            }
        });
    }
}
