//! Reads an unsigned number, in digits or in words.

use super::lexicon::Keyword;
use super::token::{Gap, Kind, Tokens};

/// Longer runs of digits do not fit a float exactly, and are identifiers.
const MAX_DIGITS: usize = 15;

/// `digits` times ten to the `power`, kept apart so that 1.2 million is exactly 1,200,000.
#[derive(Clone, Copy, Debug)]
pub(super) struct Numeral {
    digits: u64,
    power: i32,
    /// The scale that closed a number in words, such as "two million".
    pub scale: u8,
    pub end: usize,
}

impl Numeral {
    pub fn times_ten_to(&self, power: i32) -> f64 {
        let (digits, power) = (self.digits as f64, self.power + power);
        if power < 0 {
            digits / 10f64.powi(-power)
        } else {
            digits * 10f64.powi(power)
        }
    }

    /// Appends digits, and returns how many there was room for.
    fn append(&mut self, digits: &str) -> i32 {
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

pub(super) fn read(tokens: &Tokens, at: usize) -> Option<Numeral> {
    let token = tokens.at(at);
    match token.kind {
        Kind::Digits => {
            let padded = token.len() > 1 && tokens.str(at).starts_with('0');
            (token.len() <= MAX_DIGITS && !padded).then(|| in_digits(tokens, at))
        }
        Kind::Word => in_words(tokens, at),
        _ => {
            let (before, next) = (tokens.before(at, 1), tokens.at(at + 1));
            let ends_sentence =
                token.glued() && (before.is_alphanumeric() || before.is_any(&['.', ')', '%', '"']));
            (token.is('.') && !ends_sentence && next.kind == Kind::Digits && next.glued())
                .then(|| with_fraction(tokens, at..at, true))
        }
    }
}

fn in_digits(tokens: &Tokens, at: usize) -> Numeral {
    let whole = |end| with_fraction(tokens, at..end, tokens.links_digits(end, '.'));
    let grouped = whole(groups_end(tokens, at));
    if tokens.links_digits(at + 1, ',') && is_list(tokens, at, grouped.end) {
        whole(at + 1)
    } else {
        grouped
    }
}

/// Where the thousands groups end: `1,200,000`, `12,00,000`, or the same with thin spaces.
fn groups_end(tokens: &Tokens, at: usize) -> usize {
    let (mut next, mut end) = (at + 1, at + 1);
    if tokens.at(at).len() > 3 || tokens.str(at) == "0" {
        return end;
    }
    for _ in 1..MAX_DIGITS / 3 {
        let comma = tokens.links_digits(next, ',');
        next += usize::from(comma);
        let group = tokens.at(next);
        if !comma && (group.gap != Gap::Thin || group.kind != Kind::Digits) {
            break;
        }
        next += 1;
        match group.len() {
            3 => end = next,
            2 if comma && end == at + 1 => {}
            _ => break,
        }
    }
    end
}

/// Whether commas here part the items of a JSON array or a CSV row.
fn is_list(tokens: &Tokens, at: usize, end: usize) -> bool {
    let start = at - usize::from(tokens.before(at, 1).is('-'));
    let (before, after) = (tokens.before(start, 1), tokens.at(end));
    let closed = after.is(']') || after.is(',') && tokens.at(end + 1).glued();
    before.is('[') && closed
        || before.is(',') && tokens.at(start).glued()
        || tokens.links_digits(end, ',')
}

fn with_fraction(tokens: &Tokens, whole: std::ops::Range<usize>, fraction: bool) -> Numeral {
    let mut numeral = Numeral {
        digits: 0,
        power: 0,
        scale: 0,
        end: whole.end,
    };
    for index in whole.filter(|&index| tokens.at(index).kind == Kind::Digits) {
        numeral.append(tokens.str(index));
    }
    if fraction {
        numeral.power = -numeral.append(tokens.str(numeral.end + 1));
        numeral.end += 2;
    }
    let (letter, sign) = (tokens.at(numeral.end), tokens.at(numeral.end + 1));
    let signed = sign.is_any(&['-', '+']) && sign.glued();
    // Without a point or a sign, "12e4" is more likely hexadecimal.
    if letter.glued() && letter.says("e") && (fraction || signed) {
        let at = numeral.end + 1 + usize::from(signed);
        if let Some(power) = tokens.integer(at, 1..=2).filter(|_| tokens.at(at).glued()) {
            numeral.power += i32::from(power) * if sign.is('-') { -1 } else { 1 };
            numeral.end = at + 1;
        }
    }
    numeral
}

fn in_words(tokens: &Tokens, at: usize) -> Option<Numeral> {
    let (mut total, mut last_scale) = (0, u8::MAX);
    let mut group = Some(below_thousand(tokens, at)?);
    let mut numeral = None;
    while let Some((value, end)) = group {
        match scale_at(tokens, end) {
            Some(scale) if scale >= last_scale => break,
            Some(scale) => {
                total += value * 10u64.pow(scale.into());
                last_scale = scale;
                numeral = Some(Numeral {
                    digits: total,
                    power: -i32::from(scale),
                    scale,
                    end: end + 1,
                });
                group = continuation(tokens, end + 1, below_thousand);
            }
            None => {
                return Some(Numeral {
                    digits: total + value,
                    power: 0,
                    scale: 0,
                    end,
                });
            }
        }
    }
    numeral
}

pub(super) fn scale_at(tokens: &Tokens, at: usize) -> Option<u8> {
    match tokens.at(at).keyword() {
        Some(Keyword::Scale(power)) if tokens.at(at).near() => Some(power),
        _ => None,
    }
}

type Part = Option<(u64, usize)>;

/// The next part of a number in words, after an optional "and".
fn continuation(tokens: &Tokens, at: usize, part: fn(&Tokens, usize) -> Part) -> Part {
    let start = at + usize::from(tokens.at(at).says("and"));
    let follows = tokens.at(at).near() && tokens.at(start).near() && !tokens.at(start).says("a");
    follows.then(|| part(tokens, start))?
}

fn below_thousand(tokens: &Tokens, at: usize) -> Part {
    let (value, end) = match tokens.at(at).says("a") {
        true => scale_at(tokens, at + 1).map(|_| (1, at + 1))?,
        false => below_hundred(tokens, at)?,
    };
    if scale_at(tokens, end) != Some(2) {
        return Some((value, end));
    }
    let rest = continuation(tokens, end + 1, below_hundred)
        .filter(|&(_, end)| scale_at(tokens, end) != Some(2));
    let (rest, end) = rest.unwrap_or((0, end + 1));
    Some((value * 100 + rest, end))
}

fn below_hundred(tokens: &Tokens, at: usize) -> Part {
    let Keyword::Cardinal(value) = tokens.at(at).keyword()? else {
        return None;
    };
    let next = at + 1 + usize::from(tokens.at(at + 1).is('-') && tokens.at(at + 1).glued());
    match tokens.at(next).keyword() {
        Some(Keyword::Cardinal(ones @ 1..=9)) if value >= 20 && tokens.at(next).near() => {
            Some(((value + ones).into(), next + 1))
        }
        _ => Some((value.into(), at + 1)),
    }
}
