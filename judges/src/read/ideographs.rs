//! Reads the figures and dates of Chinese and Japanese text, such as `3.5万元` and `2026年3月3日`.

use super::token::{Kind, Tokens};
use super::value::{Figure, Form, Mention, Moment, Role, Unit, Value};

/// A longer run of numerals is not read as a figure, because rereading it from each token would be
/// slow.
const MOST_TOKENS: usize = 40;

/// Longer spellings come first, since the first that fits is taken.
const UNITS: [(&str, Unit); 22] = [
    ("人民币", Unit::Currency("cny")),
    ("美元", Unit::Currency("usd")),
    ("ドル", Unit::Currency("$")),
    ("欧元", Unit::Currency("eur")),
    ("ユーロ", Unit::Currency("eur")),
    ("日元", Unit::Currency("jpy")),
    ("港元", Unit::Currency("hkd")),
    ("円", Unit::Currency("jpy")),
    ("元", Unit::Currency("cny")),
    ("%", Unit::Percent),
    ("パーセント", Unit::Percent),
    ("公斤", Unit::Measure("kg")),
    ("千克", Unit::Measure("kg")),
    ("公里", Unit::Measure("km")),
    ("千米", Unit::Measure("km")),
    ("小时", Unit::Measure("h")),
    ("時間", Unit::Measure("h")),
    ("分钟", Unit::Measure("min")),
    ("个月", Unit::Measure("month")),
    ("ヶ月", Unit::Measure("month")),
    ("日間", Unit::Measure("day")),
    ("天", Unit::Measure("day")),
];

/// After one of these, a lone numeral is a count and not part of a word.
const COUNTERS: &str = "个個人名件台次位家岁歳";

/// Adds the date or figure that starts at `at`, if it is written with ideographs, and returns
/// where it ends.
pub(super) fn read(tokens: &Tokens, at: usize, found: &mut Vec<Mention>) -> Option<usize> {
    let (value, end) = date(tokens, at).or_else(|| figure(tokens, at))?;
    let run = at..end;
    let text = tokens.text.get(tokens.bytes(run.clone()))?;
    if text.is_ascii() {
        return None;
    }
    let is_digits = |&index: &usize| {
        tokens.at(index).kind == Kind::Digits || letter(tokens, index).and_then(digit).is_some()
    };
    found.push(Mention {
        value,
        core: (run.clone().find(is_digits))
            .or_else(|| {
                run.clone()
                    .find(|&index| letter(tokens, index) == Some('十'))
            })
            .unwrap_or(at),
        // "一个" is mostly an article.
        incidental: text.starts_with('一') && end == at + 1,
        run,
    });
    Some(end)
}

/// A cheap test of whether a figure of this kind may start at `at`.
pub(super) fn may_start(tokens: &Tokens, at: usize) -> bool {
    let is_wide = |index| {
        let letter = letter(tokens, index);
        tokens.at(index).kind == Kind::Ideograph || letter.is_some_and(is_wide_digit)
    };
    let is_figure = tokens.at(at).kind == Kind::Digits || tokens.at(at).is_any(&['$', '¥']);
    let mut after = (at + 1..at + MOST_TOKENS).skip_while(|&index| {
        tokens.at(index).kind == Kind::Digits || tokens.at(index).is_any(&['.', ','])
    });
    is_wide(at) || is_figure && after.next().is_some_and(is_wide)
}

fn date(tokens: &Tokens, at: usize) -> Option<(Value, usize)> {
    let part = |at: usize, marks: &str, most: f64| {
        let number = number(tokens, at)?;
        let is_marked = marks.contains(letter(tokens, number.end)?);
        (is_marked && number.amount.fract() == 0.0 && (1.0..=most).contains(&number.amount))
            .then_some((number.amount as u16, number.end + 1))
    };
    let year = part(at, "年", 2999.0).filter(|(year, _)| *year >= 1000);
    let (month, end) = part(year.map_or(at, |year| year.1), "月", 12.0)?;
    let (year, month) = (year.map(|year| year.0), month as u8);
    Some(match part(end, "日号", 31.0) {
        Some((day, end)) => {
            let day = day as u8;
            (Value::Moment(Moment::Day { year, month, day }), end)
        }
        None => (Value::Moment(Moment::Month { year: year?, month }), end),
    })
}

fn figure(tokens: &Tokens, at: usize) -> Option<(Value, usize)> {
    let (start, leading) = match letter(tokens, at) {
        Some('$') => (at + 1, Some(Unit::Currency("$"))),
        Some('¥') => (at + 1, Some(Unit::Currency("¥"))),
        _ => spells(tokens, at, "百分之").map_or((at, None), |end| (end, Some(Unit::Percent))),
    };
    let number = number(tokens, start)?;
    let trailing = unit(tokens, number.end);
    let next = letter(tokens, number.end);
    let is_year = next == Some('年') && (1900.0..=2100.0).contains(&number.amount);
    let is_counted = is_year || next.is_some_and(|next| COUNTERS.contains(next));
    let unit = trailing.map(|unit| unit.0).or(leading);
    if !number.has_digits && number.end == start + 1 && unit.is_none() && !is_counted {
        return None;
    }
    let figure = Figure {
        amount: number.amount,
        written: number.written,
        unit: unit.unwrap_or(Unit::None),
        form: match number.amount == number.written {
            _ if is_year => Form::Year,
            true => Form::Plain,
            false => Form::Scaled,
        },
        role: Role::Amount,
        either_sign: false,
    };
    let end = trailing.map_or(number.end, |unit| unit.1);
    Some((Value::Figure(figure), end))
}

fn unit(tokens: &Tokens, at: usize) -> Option<(Unit, usize)> {
    (UNITS.iter()).find_map(|&(word, unit)| Some((unit, spells(tokens, at, word)?)))
}

struct Number {
    amount: f64,
    /// The amount before its last scale: 3.5 in `3.5万`.
    written: f64,
    has_digits: bool,
    end: usize,
}

/// Digits, numerals and scales in any mix, as in `1億2000万` and `三千五百`.
fn number(tokens: &Tokens, at: usize) -> Option<Number> {
    // `large` sums the groups that ended in 万 or 亿, `small` those that ended in 十, 百 or 千, and
    // `digits` is the current group.
    let (mut large, mut small, mut digits) = (0.0, 0.0, String::new());
    let (mut end, mut has_digits, mut last_scale) = (at, false, 1.0);
    while end < at + MOST_TOKENS && (end == at || tokens.at(end).near()) {
        let (token, letter) = (tokens.at(end), letter(tokens, end));
        let is_inner = !digits.is_empty() && token.touches() && is_digit(tokens, end + 1);
        let open = digits.parse::<f64>().ok();
        if token.kind == Kind::Digits && (digits.is_empty() || token.touches()) {
            digits += tokens.str(end);
            (has_digits, last_scale) = (true, 1.0);
        } else if let Some(digit) = letter.and_then(digit) {
            digits.push(digit);
            (has_digits, last_scale) = (has_digits || letter.is_some_and(is_wide_digit), 1.0);
        } else if is_inner && matches!(letter, Some('.' | '．' | '点')) {
            digits.push('.');
        } else if is_inner && letter == Some(',') && tokens.at(end + 1).len() == 3 {
            // The comma is a thousands separator.
        } else if let Some(scale) = letter.and_then(scale)
            && unit(tokens, end).is_none()
            && (end > at || scale == 10.0)
        {
            if scale < 1e4 {
                small += open.unwrap_or(1.0) * scale;
            } else {
                let section = std::mem::take(&mut small) + open.unwrap_or(0.0);
                // The 万 of "三万亿" is scaled again, and that of "一亿三万" is added.
                (large, last_scale) = match large < scale {
                    true => ((large + section) * scale, scale),
                    false => (large + section * scale, 1.0),
                };
            }
            digits.clear();
        } else {
            break;
        }
        end += 1;
    }
    // Rounded, so that 1.1万 is exactly 11000.
    let amount = large + small + digits.parse::<f64>().unwrap_or(0.0);
    let amount = if large > 0.0 { amount.round() } else { amount };
    (end > at).then_some(Number {
        amount,
        written: amount / last_scale,
        has_digits,
        end,
    })
}

fn is_digit(tokens: &Tokens, at: usize) -> bool {
    let token = tokens.at(at);
    token.touches() && (token.kind == Kind::Digits || letter(tokens, at).and_then(digit).is_some())
}

pub(crate) fn is_wide_digit(letter: char) -> bool {
    ('０'..='９').contains(&letter)
}

fn digit(letter: char) -> Option<char> {
    let value = match letter {
        '０'..='９' => letter as usize - '０' as usize,
        '两' | '兩' => 2,
        _ => "零一二三四五六七八九"
            .chars()
            .position(|own| own == letter)?,
    };
    char::from_digit(value as u32, 10)
}

fn scale(letter: char) -> Option<f64> {
    Some(match letter {
        '十' => 1e1,
        '百' => 1e2,
        '千' => 1e3,
        '万' | '萬' => 1e4,
        '亿' | '億' => 1e8,
        '兆' => 1e12,
        _ => return None,
    })
}

/// The token at `at`, if it is one character that is neither a letter nor an ASCII digit.
fn letter(tokens: &Tokens, at: usize) -> Option<char> {
    let token = tokens.at(at);
    matches!(token.kind, Kind::Ideograph | Kind::Mark)
        .then(|| char::from_u32(u32::try_from(token.key).ok()?))?
}

/// Where `word` ends, if it starts at `at`.
fn spells(tokens: &Tokens, at: usize, word: &str) -> Option<usize> {
    (word.chars()).try_fold(at, |at, own| {
        (letter(tokens, at) == Some(own)).then_some(at + 1)
    })
}
