//! Reads a number with its sign, scale and unit, or a range of two.

use super::identifier;
use super::lexicon::Keyword;
use super::numeral::{self, Numeral};
use super::token::{Gap, Kind, Tokens};
use super::value::{Figure, Form, Mention, Unit, Value};

/// One figure as it is written.
#[derive(Clone, Copy)]
struct Written {
    numeral: Numeral,
    core: usize,
    end: usize,
    negative: bool,
    bracketed: bool,
    scale: u8,
    unit: Unit,
}

/// Adds the figure or range that starts at `at`, and returns where it ends.
pub(super) fn read(tokens: &Tokens, at: usize, found: &mut Vec<Mention>) -> Option<usize> {
    let mut low = written(tokens, at)?;
    let mut high = range_end(tokens, at, &low);
    let end = high.map_or(low.end, |high| high.end);
    if identifier::continues(tokens, end) {
        return None;
    }
    if is_list_marker(tokens, at, end) {
        return Some(end);
    }
    if let Some(high) = &mut high {
        share_units(tokens, &mut low, high);
    }
    for part in [Some(low), high].into_iter().flatten() {
        let labelled = high.is_none() && is_labelled(tokens, at, &part);
        found.push(Mention {
            value: Value::Figure(part.figure(tokens, labelled)),
            run: at..end,
            core: part.core,
            incidental: is_incidental(tokens, at, end),
        });
    }
    Some(end)
}

impl Written {
    fn figure(&self, tokens: &Tokens, labelled: bool) -> Figure {
        let sign = if self.negative { -1.0 } else { 1.0 };
        // Adding zero turns a negative zero into zero.
        let times_ten_to = |power: u8| sign * self.numeral.times_ten_to(power.into()) + 0.0;
        let form = match self.bare_digits(tokens) {
            _ if labelled => Form::Code,
            _ if self.scale > 0 => Form::Scaled,
            _ if self.is_year(tokens) => Form::Year,
            5.. => Form::LongDigits,
            _ => Form::Plain,
        };
        Figure {
            amount: times_ten_to(self.scale),
            written: times_ten_to(0),
            unit: self.unit,
            form,
            either_sign: self.bracketed && form != Form::Year,
        }
    }

    fn is_bare(&self) -> bool {
        self.unit == Unit::None && self.scale == 0 && !self.negative
    }

    /// How many digits it has, if it is nothing but digits.
    fn bare_digits(&self, tokens: &Tokens) -> usize {
        let token = tokens.at(self.core);
        let bare =
            self.is_bare() && token.kind == Kind::Digits && self.numeral.end == self.core + 1;
        if bare { token.len() } else { 0 }
    }

    fn is_year(&self, tokens: &Tokens) -> bool {
        self.bare_digits(tokens) == 4
            && matches!(tokens.integer(self.core, 4..=4), Some(1900..=2100))
    }
}

fn written(tokens: &Tokens, at: usize) -> Option<Written> {
    let (mut next, mut negative, mut open, mut unit) = (at, false, false, Unit::None);
    // A bracket, a sign and a currency come in any order: -$5, $-5, ($5), $(5).
    loop {
        if !open && tokens.at(next).is('(') {
            (open, next) = (true, next + 1);
        } else if !negative && is_minus(tokens, next) {
            (negative, next) = (true, next + 1);
        } else if let Some((currency, end)) =
            leading_currency(tokens, next).filter(|_| unit == Unit::None)
        {
            (unit, next) = (currency, end);
        } else {
            break;
        }
        if !tokens.at(next).near() {
            return None;
        }
    }
    let numeral = numeral::read(tokens, next)?;
    let core = next + usize::from(tokens.at(next).is('.'));
    let mut written = Written {
        numeral,
        core,
        end: numeral.end,
        negative,
        bracketed: open,
        scale: numeral.scale,
        unit,
    };
    let closes = |written: &mut Written| {
        let closed = tokens.at(written.end).is(')');
        written.end += usize::from(closed);
        closed
    };
    let closed_early = open && closes(&mut written);
    take_scale(tokens, &mut written);
    take_unit(tokens, &mut written);
    (!open || closed_early || closes(&mut written)).then_some(written)
}

fn is_minus(tokens: &Tokens, at: usize) -> bool {
    let (token, before) = (tokens.at(at), tokens.before(at, 1));
    if token.kind == Kind::Word {
        return token.says("negative");
    }
    let joins = match before.keyword() {
        Some(Keyword::Unit(Unit::Currency(_))) if before.kind == Kind::Mark => false,
        _ => before.is_alphanumeric() || before.is_any(&['%', ')', '-']),
    };
    token.is_any(&['-', '–']) && tokens.at(at + 1).glued() && !(token.glued() && joins)
}

/// The countries that may stand before "$" or "dollars".
const DOLLARS: [(&[&str], &str); 6] = [
    (&["us"], "usd"),
    (&["c", "ca", "canadian"], "cad"),
    (&["a", "au", "australian"], "aud"),
    (&["nz"], "nzd"),
    (&["s", "singapore"], "sgd"),
    (&["hk"], "hkd"),
];

fn currency(tokens: &Tokens, at: usize) -> Option<(Unit, usize)> {
    let (token, next) = (tokens.at(at), tokens.at(at + 1));
    if let Some(Keyword::Unit(unit @ Unit::Currency(_))) = token.keyword() {
        return Some((unit, at + 1 + usize::from(next.is('$') && next.glued())));
    }
    if token.capital
        && (next.is('$') && next.glued() || next.says_any(&["dollar", "dollars"]) && next.near())
    {
        let (_, name) = DOLLARS
            .iter()
            .find(|(countries, _)| token.says_any(countries))?;
        return Some((Unit::Currency(name), at + 2));
    }
    None
}

/// Symbols and codes come before an amount; words such as "euros" do not.
fn leading_currency(tokens: &Tokens, at: usize) -> Option<(Unit, usize)> {
    let token = tokens.at(at);
    if token.kind != Kind::Mark && !(token.capital && token.len() <= 3) {
        return None;
    }
    let (unit, end) = currency(tokens, at)?;
    let filler = tokens.at(end).is('$') || token.says("rs") && tokens.at(end).is('.');
    Some((unit, end + usize::from(filler)))
}

fn take_scale(tokens: &Tokens, written: &mut Written) {
    let token = tokens.at(written.end);
    if written.scale > 0 || !token.near() || token.kind != Kind::Word {
        return;
    }
    let money = written.unit.is_money();
    let power = match token.keyword() {
        Some(Keyword::Scale(power)) => power,
        // "5 m" is a length and "5t" a weight, unless they are money.
        Some(Keyword::ShortScale(12)) if !money && token.len() == 1 => return,
        Some(Keyword::ShortScale(power)) if token.glued() || token.len() > 1 => power,
        Some(Keyword::ShortScale(power)) if money && !identifier::starts(tokens, written.end) => {
            power
        }
        _ if money && token.says("mm") => 6,
        _ => return,
    };
    (written.scale, written.end) = (power, written.end + 1);
    if let Some(more) = numeral::scale_at(tokens, written.end).filter(|_| power == 2) {
        (written.scale, written.end) = (power + more, written.end + 1);
    }
}

fn take_unit(tokens: &Tokens, written: &mut Written) {
    let hyphen = tokens.at(written.end).is('-') && tokens.at(written.end).glued();
    let at = written.end + usize::from(hyphen && tokens.at(written.end + 1).len() > 2);
    if !tokens.at(at).near() {
        return;
    }
    let Some((unit, end)) = unit_at(tokens, at) else {
        return;
    };
    let next = tokens.at(end);
    // In "2 $50 vouchers" and "in 2026 USD 40", the currency belongs to the next figure.
    let leads = next.kind == Kind::Digits
        && (next.glued() || next.near() && unit.is_money() && written.is_year(tokens));
    let fits = written.unit == Unit::None || unit.is_money() && written.unit.agrees_with(unit);
    if fits && !leads && !identifier::continues(tokens, end) {
        if written.unit == Unit::None || unit != Unit::Currency("$") {
            written.unit = unit;
        }
        written.end = end;
    }
}

fn unit_at(tokens: &Tokens, at: usize) -> Option<(Unit, usize)> {
    let (token, next) = (tokens.at(at), tokens.at(at + 1));
    let points = || next.says_any(&["point", "points"]);
    let (unit, length) = match token.keyword() {
        Some(Keyword::Unit(Unit::Measure("pound"))) if next.says("sterling") => {
            (Unit::Currency("gbp"), 2)
        }
        // "5G" and "12H" are names.
        Some(Keyword::Unit(Unit::Measure("g" | "h"))) if token.capital => return None,
        Some(Keyword::Unit(unit)) => (unit, 1),
        _ if token.is('°') && next.says("c") => (Unit::Measure("celsius"), 2),
        _ if token.is('°') && next.says("f") => (Unit::Measure("fahrenheit"), 2),
        _ if token.kind != Kind::Word => return None,
        _ if token.says("per") && next.says("cent") => (Unit::Percent, 2),
        _ if token.says("percentage") && points() => (Unit::Measure("pp"), 2),
        _ if token.says("basis") && points() => (Unit::Measure("bps"), 2),
        _ if token.says("m") && !token.capital => (Unit::Measure("meter"), 1),
        _ if token.says("s") && token.glued() && tokens.before(at, 1).len() < 4 => {
            (Unit::Measure("sec"), 1)
        }
        _ if token.glued() && token.says_any(&["st", "nd", "rd", "th", "x"]) => (Unit::None, 1),
        _ => return currency(tokens, at),
    };
    Some((unit, at + length))
}

fn range_end(tokens: &Tokens, at: usize, low: &Written) -> Option<Written> {
    let (link, next) = (tokens.at(low.end), tokens.at(low.end + 1));
    let dash = link.is('–') || link.is('-') && link.glued() == next.glued();
    let word = link.says("to") || link.says("and") && tokens.before(at, 1).says("between");
    if !(dash || word) || !link.near() || !next.near() || low.bracketed {
        return None;
    }
    let high = written(tokens, low.end + 1)?;
    let tight = link.glued() && next.glued();
    // "Room 12 - $40" is no range, and "2 to 10:30" does not end at 10.
    let loose_fit = !(high.unit.is_money() && low.unit == Unit::None && high.core > low.end + 1)
        && (word || low.numeral.times_ten_to(0) < high.numeral.times_ten_to(0))
        && !low.is_year(tokens)
        && !identifier::continues(tokens, high.end)
        && !super::date::starts(tokens, low.end + 1);
    (!high.bracketed && (tight || loose_fit)).then_some(high)
}

/// In "$5–10 million" the currency and the scale belong to both ends.
fn share_units(tokens: &Tokens, low: &mut Written, high: &mut Written) {
    if low.is_year(tokens) && high.unit == Unit::None {
        return;
    }
    if low.scale == 0 && low.numeral.times_ten_to(0) <= high.numeral.times_ten_to(0) {
        low.scale = high.scale;
    }
    if low.unit == Unit::None {
        low.unit = high.unit;
    } else if high.unit == Unit::None && low.unit.is_money() {
        high.unit = low.unit;
    }
}

/// "1.", "2)" or "(3)" at the head of a line that goes on.
fn is_list_marker(tokens: &Tokens, at: usize, end: usize) -> bool {
    let bracketed = tokens.at(at).is('(') && end == at + 3;
    let (number, item) = if bracketed {
        (at + 1, end)
    } else {
        (at, end + 1)
    };
    let marked = bracketed || end == at + 1 && tokens.at(end).is_any(&['.', ')']);
    if !marked || tokens.integer(number, 1..=3).is_none() || !tokens.at(item).near() {
        return false;
    }
    let mut head = at;
    while tokens.at(head).gap != Gap::Line && tokens.before(head, 1).is_any(&['#', '>', '-']) {
        head -= 1;
    }
    // "42. That is the total." opens a text with an answer, where a list would open with 1.
    tokens.at(head).gap == Gap::Line && (at > 0 || tokens.str(number) == "1")
}

fn is_incidental(tokens: &Tokens, at: usize, end: usize) -> bool {
    let (token, before) = (tokens.at(at), tokens.before(at, 1));
    let citation = || before.is_any(&['[', '^']) && tokens.at(end).is(']');
    let counter = || token.near() && before.says_any(&["step", "option"]);
    end == at + 1 && (token.says("one") || token.len() <= 2 && (citation() || counter()))
}

/// Whether the words before say that this number is an identifier.
fn is_labelled(tokens: &Tokens, at: usize, figure: &Written) -> bool {
    if !figure.is_bare() || figure.bracketed || tokens.at(at).kind != Kind::Digits {
        return false;
    }
    let before = tokens.before(at, 1);
    if before.says("version") {
        return true;
    }
    let digits = figure.bare_digits(tokens);
    if digits < 3 || before.is('#') && tokens.at(at).glued() {
        return digits > 0 && before.is('#') && tokens.at(at).glued();
    }
    // "Order 500 drums" gives a quantity.
    let next = tokens.at(figure.end);
    let plural = next.near() && next.len() > 3 && tokens.str(figure.end).ends_with('s');
    let mut earlier = (1..=4).map(|steps| tokens.before(at, steps));
    let label = earlier
        .find(|token| !token.is_any(&[':', '.']) && !token.says_any(&["is", "number", "no"]));
    let new_sentence = before.is('.') && !tokens.before(at, 2).says("no");
    !plural
        && !new_sentence
        && tokens.at(at).near()
        && label.is_some_and(|label| label.keyword() == Some(Keyword::Label))
}
