//! Substitutes for a digit, a word or a date, from which errors are planted.

use crate::read::ideographs::is_wide_digit;
use crate::read::lexicon::{Keyword, ORDINALS, SMALL_NUMBERS, TENS, WEEKDAYS};
use crate::read::token::{Kind, Tokens};
use crate::read::value::Moment;

/// Words that are plausible as part of a name, in rows by length from three letters.
const NAME_WORDS: [[&str; 3]; 8] = [
    ["elm", "ash", "yew"],
    ["onyx", "teak", "opal"],
    ["alder", "cedar", "flint"],
    ["willow", "basalt", "garnet"],
    ["juniper", "granite", "hemlock"],
    ["hawthorn", "sycamore", "chestnut"],
    ["sandstone", "birchwood", "limestone"],
    ["blackthorn", "cottonwood", "greenstone"],
];

/// Changes the first digit that is not zero, which moves a figure by a tenth or more.
pub(super) fn other_digits(old: &str, draw: usize) -> String {
    let at = old.find(|digit| digit != '0').unwrap_or(old.len() - 1);
    let digit = (usize::from(old.as_bytes()[at] - b'0') + draw % 8) % 9 + 1;
    format!("{}{digit}{}", &old[..at], &old[at + 1..])
}

/// Another Chinese numeral or full-width digit. A lone "十" means ten, so it is given a multiplier.
pub(super) fn other_numeral(old: &str, draw: usize) -> String {
    let numerals = match old.starts_with(is_wide_digit) {
        true => "２３４５６７８９",
        false => "二三四五六七八九",
    };
    let numeral = String::from_iter(numerals.chars().nth(draw % 8));
    if old == "十" { numeral + old } else { numeral }
}

pub(super) fn other_year(old: &str, draw: usize, far: bool) -> String {
    let year = old.parse().unwrap_or(2000usize);
    let shift = 1 + draw % if far { 40 } else { 5 };
    match year {
        1950.. => (year - shift).to_string(),
        _ => (year + shift).to_string(),
    }
}

/// Another day, month, quarter or hour, with as many digits where it can.
pub(super) fn other_count(old: &str, moment: Moment, draw: usize, far: bool) -> String {
    let last = match moment {
        Moment::Day { .. } => 28,
        Moment::Quarter { .. } => 4,
        Moment::Time { .. } if old.parse().is_ok_and(|hour: u8| hour > 12) => 23,
        Moment::Month { .. } | Moment::Time { .. } => 12,
    };
    let (first, last) = match old.len() {
        _ if far => (1, last),
        2 if !old.starts_with('0') => (10, last),
        _ => (1, last.min(9)),
    };
    let width = if old.starts_with('0') { 2 } else { 1 };
    format!("{:0width$}", first + draw % (last - first + 1))
}

pub(super) fn ordinal_suffix(digits: &str) -> &'static str {
    match digits.as_bytes() {
        [.., b'1', _] => "th",
        [.., b'1'] => "st",
        [.., b'2'] => "nd",
        [.., b'3'] => "rd",
        _ => "th",
    }
}

/// A word of the same sort and case. It may be the same word; the caller checks.
pub(super) fn other_word(tokens: &Tokens, at: usize, draw: usize) -> String {
    let (token, old) = (tokens.at(at), tokens.str(at));
    let months = token.language().months();
    let choices: &[&str] = match token.keyword() {
        Some(Keyword::Cardinal(20..)) => &TENS,
        Some(Keyword::Cardinal(10..)) => &SMALL_NUMBERS[10..],
        Some(Keyword::Cardinal(_)) => &SMALL_NUMBERS[2..10],
        Some(Keyword::Ordinal(..=4)) => &ORDINALS[..4],
        Some(Keyword::Ordinal(_)) => &ORDINALS,
        Some(Keyword::Month(_)) => &months,
        _ if token.reads_any(&WEEKDAYS) => &WEEKDAYS,
        _ if is_upper(old) || token.kind != Kind::Word => return other_letters(old, draw),
        _ => &NAME_WORDS[old.chars().count().clamp(3, 10) - 3],
    };
    let word = choices[draw % choices.len()];
    let shortened = matches!(token.keyword(), Some(Keyword::Month(_))) && old.len() == 3;
    in_case_of(
        tokens,
        at,
        word.get(..3).filter(|_| shortened).unwrap_or(word),
    )
}

/// Another number word in the token's language.
pub(super) fn other_number_word(tokens: &Tokens, at: usize, draw: usize) -> String {
    let token = tokens.at(at);
    let word = match (token.language().vocabulary(), token.keyword()) {
        (Some(words), _) => words.digits.split(' ').nth(draw % 8),
        (None, Some(Keyword::Parts(_) | Keyword::Article)) => Some(SMALL_NUMBERS[2 + draw % 8]),
        (None, _) => None,
    };
    word.map_or_else(
        || other_word(tokens, at, draw),
        |word| in_case_of(tokens, at, word),
    )
}

fn in_case_of(tokens: &Tokens, at: usize, word: &str) -> String {
    if is_upper(tokens.str(at)) {
        return word.to_uppercase();
    }
    let mut word = word.to_owned();
    if let Some(first) = word.get_mut(..1).filter(|_| tokens.at(at).capital) {
        first.make_ascii_uppercase();
    }
    word
}

fn is_upper(word: &str) -> bool {
    word.len() > 1 && !word.contains(char::is_lowercase)
}

/// Moves each character along its alphabet, for acronyms and scripts without case.
pub(super) fn other_letters(old: &str, draw: usize) -> String {
    let moved = |letter: char, first: u8, count: usize| {
        let place = (letter as usize - usize::from(first) + 1 + draw % (count - 1)) % count;
        char::from(first + place as u8)
    };
    let change = |letter: char| match letter {
        'A'..='Z' => moved(letter, b'A', 26),
        'a'..='z' => moved(letter, b'a', 26),
        '0'..='9' => moved(letter, b'0', 10),
        _ => char::from_u32(u32::from(letter) ^ 2)
            .filter(|other| other.is_alphabetic())
            .unwrap_or('x'),
    };
    old.chars().map(change).collect()
}
