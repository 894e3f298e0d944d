//! Reads what follows a number: its scale, its unit and its cents.

use super::lexicon::{Keyword, Link};
use super::number::scale_at;
use super::token::{Kind, Tokens};
use super::value::Unit;
use super::written::Written;
use super::{currency, identifier, spelt};

pub(super) fn take_scale(tokens: &Tokens, written: &mut Written) {
    if written.scale == 0
        && let Some((power, end)) = first_scale(tokens, written)
    {
        (written.scale, written.end) = (power, end);
    }
    // A second scale may follow, as in "three lakh crore" and "2 mil millones".
    if let Some(more) =
        scale_at(tokens, written.end).filter(|&more| (1..more).contains(&written.scale))
    {
        (written.scale, written.end) = (written.scale + more, written.end + 1);
    }
}

fn first_scale(tokens: &Tokens, written: &Written) -> Option<(u8, usize)> {
    let hyphen = tokens.at(written.end).is('-')
        && tokens.at(written.end).touches()
        && scale_at(tokens, written.end + 1).is_some();
    let at = written.end + usize::from(hyphen);
    let (token, next) = (tokens.at(at), tokens.at(at + 1));
    if !token.near() || token.kind != Kind::Word {
        return None;
    }
    let is_currency =
        |index: usize| tokens.at(index).near() && currency::trailing(tokens, index).is_some();
    let money = || written.unit.is_money() || is_currency(at + 1);
    // "5 m" is a length, "5t" a weight and "12 B" a seat, unless they are money.
    let large = || {
        token.reads("k")
            || token.capital
                && (token.reads("m") || token.reads("b") && !written.numeral.is_whole())
    };
    let power = match token.keyword() {
        Some(Keyword::Scale(power)) => power,
        Some(Keyword::ShortScale(12)) if token.len() == 1 && !money() => return None,
        Some(Keyword::ShortScale(power)) if token.touches() || token.len() > 1 => power,
        Some(Keyword::ShortScale(power))
            if (money() || large()) && !identifier::starts(tokens, at) =>
        {
            power
        }
        _ if token.reads("mm") && money() => 6,
        _ => return None,
    };
    // An abbreviated scale may end in a full stop, as in "1,2 Mio. €".
    let stop = next.is('.')
        && (2..=4).contains(&token.len())
        && is_currency(at + 2)
        && tokens.at(at + 3).kind != Kind::Digits;
    Some((power, at + 1 + usize::from(stop)))
}

pub(super) fn take_unit(tokens: &Tokens, written: &mut Written) {
    let at = past_qualifier(tokens, unit_start(tokens, written));
    if !tokens.at(at).near() {
        return;
    }
    let money = || currency::trailing(tokens, at).map(|found| (found.unit, found.scale, found.end));
    let Some((unit, scale, end)) = measure_at(tokens, at)
        .map(|(unit, end)| (unit, 0, end))
        .or_else(money)
    else {
        return;
    };
    let next = tokens.at(end);
    // In "2 $50 vouchers", "in 2026 USD 40" and "$ 5 $ 6", the currency belongs to the next figure.
    let leads = next.kind == Kind::Digits
        && (next.touches()
            || next.near()
                && unit.is_money()
                && (written.is_year(tokens) || written.unit.is_money()));
    let fits = written.unit == Unit::None
        || unit.is_money() && !unit.is_minor() && written.unit.agrees_with(unit);
    if fits && !leads && (!identifier::continues(tokens, end) || is_rate(tokens, end)) {
        if written.unit == Unit::None || unit != Unit::Currency("$") {
            written.unit = unit;
        }
        (written.scale, written.end) = (written.scale.max(scale), end);
    }
}

/// Whether a rate follows, as in "12-cent-a-share".
fn is_rate(tokens: &Tokens, at: usize) -> bool {
    tokens.at(at).is('-') && tokens.at(at + 1).reads("a")
}

/// Passes over the hyphen of "12-day", the dash of "50,- €" and the "de" of "2 millions de dollars".
fn unit_start(tokens: &Tokens, written: &Written) -> usize {
    let at = written.end;
    let (token, next) = (tokens.at(at), tokens.at(at + 1));
    if token.is('-') && token.touches() && next.len() > 2 {
        return at + 1;
    }
    let after = if token.is_any(&[',', '.']) && next.is_any(&['-', '–']) && next.touches() {
        at + 2
    } else if token.links(Link::Of) && !token.reads("of") && written.scale > 0 {
        at + 1 + usize::from(next.is('\''))
    } else {
        return at;
    };
    if currency::trailing(tokens, after).is_some() {
        after
    } else {
        at
    }
}

/// Passes over the "business" of "5 business days".
fn past_qualifier(tokens: &Tokens, at: usize) -> usize {
    let token = tokens.at(at);
    if !token.near() || !token.reads_any(&["business", "calendar", "working", "work", "trading"]) {
        return at;
    }
    let unit = at + 1 + usize::from(tokens.at(at + 1).is('-'));
    match tokens.at(unit).keyword() {
        Some(Keyword::Unit(Unit::Measure(_))) => unit,
        _ => at,
    }
}

fn measure_at(tokens: &Tokens, at: usize) -> Option<(Unit, usize)> {
    let (token, next) = (tokens.at(at), tokens.at(at + 1));
    let points = || next.reads_any(&["point", "points"]);
    let short = || token.touches() && tokens.before(at, 1).len() < 3;
    let (unit, length) = match token.keyword() {
        Some(Keyword::Unit(Unit::Measure("pound"))) if next.reads("sterling") => {
            (Unit::Currency("gbp"), 2)
        }
        // "5G" and "12H" are names.
        Some(Keyword::Unit(Unit::Measure("g" | "h"))) if token.capital && token.len() == 1 => {
            return None;
        }
        Some(Keyword::Unit(Unit::Currency(_))) => return None,
        Some(Keyword::Unit(unit)) => (unit, 1),
        Some(Keyword::Link(Link::Per))
            if next.keyword() == Some(Keyword::Unit(Unit::Currency("¢"))) =>
        {
            (Unit::Percent, 2)
        }
        _ if token.is('°') && next.reads("c") => (Unit::Measure("celsius"), 2),
        _ if token.is('°') && next.reads("f") => (Unit::Measure("fahrenheit"), 2),
        _ if token.kind != Kind::Word => return None,
        _ if token.reads("percentage") && points() => (Unit::Measure("pp"), 2),
        _ if token.reads_any(&["percentage", "percents"]) => (Unit::Percent, 1),
        _ if token.reads("basis") && points() => (Unit::Measure("bps"), 2),
        _ if token.reads("m") && !token.capital => (Unit::Measure("meter"), 1),
        _ if token.reads("p") && !token.capital && short() => (Unit::Currency("pence"), 1),
        _ if token.reads("s") && token.touches() && tokens.before(at, 1).len() < 4 => {
            (Unit::Measure("sec"), 1)
        }
        _ if token.touches() && token.reads_any(&["st", "nd", "rd", "th", "x"]) => (Unit::None, 1),
        _ => return None,
    };
    Some((unit, at + length))
}

/// The rest of "3 dollars and 50 cents", or of "3 dollars 50" at the end of a clause.
pub(super) fn take_cents(tokens: &Tokens, at: usize, written: &mut Written) {
    let is_major = written.unit.is_money() && !written.unit.is_minor()
        || written.unit == Unit::Measure("pound");
    if !is_major
        || written.scale > 0
        || !written.numeral.is_whole()
        || tokens.before(at, 1).links(Link::Between)
    {
        return;
    }
    let start = written.end + usize::from(tokens.at(written.end).links(Link::And));
    let count =
        spelt::small_integer(tokens, start, 2).or_else(|| spelt::below_hundred(tokens, start));
    let Some((cents @ 1..100, end)) =
        count.filter(|_| tokens.at(written.end).near() && tokens.at(start).near())
    else {
        return;
    };
    let (noun, next) = (tokens.before(written.end, 1), tokens.at(end));
    let named =
        currency::trailing(tokens, end).filter(|found| found.unit.is_minor() && next.near());
    let understood = written.unit.is_money()
        && noun.kind == Kind::Word
        && noun.len() > 3
        && cents >= 10
        && tokens.ends_clause(end);
    if let Some(end) = named.map(|found| found.end).or(understood.then_some(end)) {
        written.numeral = written
            .numeral
            .with_places(&format!("{cents:02}"), written.numeral.end);
        written.end = end;
    }
}
