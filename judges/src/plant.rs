//! Makes the corrupted half of a planted pair.

use std::collections::BTreeMap;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::fact::Meaning;
use crate::read::lexicon::{Keyword, MONTHS, ORDINALS, SMALL_NUMBERS, TENS, WEEKDAYS};
use crate::read::matching::{Side, ValueIndex};
use crate::read::scan::Scan;
use crate::read::token::{Kind, Tokens};
use crate::read::value::{Form, Mention, Moment, Value};
use crate::read::words::{WordIndex, words};
use crate::{FactSet, Reader};

/// Trees and stones: they pass for part of a name, in order of length from three letters.
const STAND_INS: [[&str; 3]; 8] = [
    ["elm", "ash", "yew"],
    ["onyx", "teak", "opal"],
    ["alder", "cedar", "flint"],
    ["willow", "basalt", "garnet"],
    ["juniper", "granite", "hemlock"],
    ["hawthorn", "sycamore", "chestnut"],
    ["sandstone", "birchwood", "limestone"],
    ["blackthorn", "cottonwood", "greenstone"],
];

/// A corrupted value must not land on another fact, so it is drawn up to this often.
const ATTEMPTS: u64 = 48;
/// After this many draws, a figure may grow by a digit and a date may change its year.
const CLOSE_ATTEMPTS: u64 = 16;
/// Clears the tolerance whichever of two figures it is measured from.
const SLACK: f64 = 1.1;

/// New text for some tokens, by token number.
type Edits = BTreeMap<usize, String>;

/// A copy of `answer` in which every statement of one of `facts` is wrong, in the same style and at
/// about the same length. `None` if no fact could be corrupted.
pub fn plant_errors(reader: &Reader, answer: &str, facts: &FactSet, seed: u64) -> Option<String> {
    let scan = reader.scan(answer);
    let values = facts.facts().iter().filter_map(|fact| match fact.meaning {
        Meaning::Value(value) => Some(value),
        Meaning::Phrase(_) => None,
    });
    let planter = Planter {
        reader,
        scan: &scan,
        facts: ValueIndex::new(Side::Fact, values),
        seed,
    };
    let mut edits = planter.wrong_names(facts);
    for group in scan.mentions.chunk_by(|one, next| one.run == next.run) {
        edits.extend(planter.wrong_values(group).unwrap_or_default());
    }
    (!edits.is_empty()).then(|| apply(&scan.tokens, 0..answer.len(), &edits))
}

struct Planter<'a> {
    reader: &'a Reader,
    scan: &'a Scan<'a>,
    facts: ValueIndex,
    seed: u64,
}

impl Planter<'_> {
    /// The same for each occurrence of a token, so that the copy agrees with itself.
    fn draw(&self, token: usize, attempt: u64) -> usize {
        // Figures go by their first digit, which is all that "1,250" and "1250" share.
        let key = match self.scan.tokens.str(token).as_bytes() {
            [digit @ b'1'..=b'9', ..] => u64::from(*digit),
            _ => self.scan.tokens.at(token).key,
        };
        (xxh3_64_with_seed(&key.to_le_bytes(), self.seed.wrapping_add(attempt)) >> 40) as usize
    }

    fn is_fact(&self, mention: &Mention) -> bool {
        self.facts.matches(mention.value, SLACK)
    }

    /// Changes the first word of each name, wherever the name occurs.
    fn wrong_names(&self, facts: &FactSet) -> Edits {
        let tokens = &self.scan.tokens;
        let index = WordIndex::new(tokens);
        let starts: Vec<usize> = words(tokens, 0..tokens.all.len())
            .map(|(_, run)| run.start)
            .collect();
        let mut edits = Edits::new();
        for fact in facts.facts() {
            let Meaning::Phrase(keys) = &fact.meaning else {
                continue;
            };
            for token in index.places(keys).map(|place| starts[place]) {
                let mut drawn = (0..CLOSE_ATTEMPTS)
                    .map(|attempt| other_word(tokens, token, self.draw(token, attempt)));
                let is_new = |word: &String| {
                    let new = self.reader.scan(word);
                    !index.contains(&[new.tokens.at(0).key])
                        && !new.mentions.iter().any(|mention| self.is_fact(mention))
                };
                let fallback = || other_letters(tokens.str(token), self.draw(token, 0));
                edits.insert(token, drawn.find(is_new).unwrap_or_else(fallback));
            }
        }
        edits
    }

    /// Changes the facts among mentions that share their text, and reads the result to be sure.
    fn wrong_values(&self, group: &[Mention]) -> Option<Edits> {
        let tokens = &self.scan.tokens;
        let bytes = tokens.bytes(
            group
                .iter()
                .find(|mention| self.is_fact(mention))?
                .run
                .clone(),
        );
        (0..ATTEMPTS).find_map(|attempt| {
            let mut edits = Edits::new();
            for mention in group.iter().filter(|mention| self.is_fact(mention)) {
                self.change(mention, attempt, &mut edits);
            }
            let text = apply(tokens, bytes.clone(), &edits);
            let reread = self.reader.scan(&text).mentions;
            let sound =
                reread.len() == group.len() && !reread.iter().any(|mention| self.is_fact(mention));
            (sound && (attempt >= CLOSE_ATTEMPTS || rises(&reread) == rises(group)))
                .then_some(edits)
        })
    }

    fn change(&self, mention: &Mention, attempt: u64, edits: &mut Edits) {
        let (tokens, mut core) = (&self.scan.tokens, mention.core);
        let far = attempt >= CLOSE_ATTEMPTS;
        if matches!(mention.value, Value::Figure(figure) if figure.amount != 0.0)
            && tokens.str(core) == "0"
            && tokens.links_digits(core + 1, '.')
        {
            core += 2;
        }
        let (old, draw) = (tokens.str(core), self.draw(core, attempt));
        let new = match mention.value {
            Value::Figure(_) if tokens.at(core).kind == Kind::Word && far => {
                (11 + draw % 89).to_string()
            }
            _ if tokens.at(core).kind == Kind::Word => other_word(tokens, core, draw),
            Value::Figure(figure) if figure.form == Form::Year => other_year(old, draw, far),
            Value::Figure(_) if far => format!("{}{}", 1 + draw / 9 % 9, other_digits(old, draw)),
            Value::Figure(_) | Value::Identifier(_) => other_digits(old, draw),
            Value::Moment(moment) => other_count(old, moment, draw, far),
        };
        let suffix = tokens.at(core + 1);
        if suffix.glued() && suffix.says_any(&["st", "nd", "rd", "th"]) {
            edits.insert(core + 1, ordinal_suffix(&new).to_owned());
        }
        edits.insert(core, new);
        if far && matches!(mention.value, Value::Moment(_)) {
            let year = mention
                .run
                .clone()
                .find(|&token| tokens.integer(token, 4..=4).is_some());
            edits.extend(year.map(|year| (year, other_year(tokens.str(year), draw, far))));
        }
    }
}

/// Whether these are the ends of a range that runs upwards.
fn rises(mentions: &[Mention]) -> bool {
    let [low, high] = mentions else { return false };
    match (low.value, high.value) {
        (Value::Figure(low), Value::Figure(high)) => low.amount < high.amount,
        _ => false,
    }
}

fn apply(tokens: &Tokens, bytes: Range<usize>, edits: &Edits) -> String {
    let (mut text, mut next) = (String::with_capacity(bytes.len()), bytes.start);
    for (&token, new) in edits {
        let old = tokens.at(token).range();
        text.extend([tokens.text.get(next..old.start).unwrap_or_default(), new]);
        next = old.end;
    }
    text + tokens.text.get(next..bytes.end).unwrap_or_default()
}

/// Changes the first digit that is not zero, which moves a figure by a tenth or more.
fn other_digits(old: &str, draw: usize) -> String {
    let at = old.find(|digit| digit != '0').unwrap_or(old.len() - 1);
    let digit = (usize::from(old.as_bytes()[at] - b'0') + draw % 8) % 9 + 1;
    format!("{}{digit}{}", &old[..at], &old[at + 1..])
}

fn other_year(old: &str, draw: usize, far: bool) -> String {
    let (year, shift) = (
        old.parse().unwrap_or(2000usize),
        1 + draw % if far { 40 } else { 5 },
    );
    (if year >= 1950 {
        year - shift
    } else {
        year + shift
    })
    .to_string()
}

/// Another day, month, quarter or hour, with as many digits where it can.
fn other_count(old: &str, moment: Moment, draw: usize, far: bool) -> String {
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

fn ordinal_suffix(digits: &str) -> &'static str {
    match digits.as_bytes() {
        [.., b'1', _] => "th",
        [.., b'1'] => "st",
        [.., b'2'] => "nd",
        [.., b'3'] => "rd",
        _ => "th",
    }
}

/// A word of the same sort and case. It may be the same word; the caller checks.
fn other_word(tokens: &Tokens, at: usize, draw: usize) -> String {
    let (token, old) = (tokens.at(at), tokens.str(at));
    let upper = old.len() > 1 && !old.contains(char::is_lowercase);
    let choices: &[&str] = match token.keyword() {
        Some(Keyword::Cardinal(20..)) => &TENS,
        Some(Keyword::Cardinal(10..)) => &SMALL_NUMBERS[10..],
        Some(Keyword::Cardinal(_)) => &SMALL_NUMBERS[2..10],
        Some(Keyword::Ordinal(..=4)) => &ORDINALS[..4],
        Some(Keyword::Ordinal(_)) => &ORDINALS,
        Some(Keyword::Month(_)) => &MONTHS,
        _ if token.says("a") => &SMALL_NUMBERS[2..10],
        _ if token.says_any(&WEEKDAYS) => &WEEKDAYS,
        _ if upper || token.kind != Kind::Word => return other_letters(old, draw),
        _ => &STAND_INS[old.chars().count().clamp(3, 10) - 3],
    };
    let mut word = choices[draw % choices.len()].to_owned();
    if matches!(token.keyword(), Some(Keyword::Month(_))) && old.len() == 3 {
        word.truncate(3);
    }
    let capitals = if upper {
        word.len()
    } else {
        usize::from(token.capital)
    };
    word[..capitals].make_ascii_uppercase();
    word
}

/// Moves each character along its alphabet, for acronyms and scripts without case.
fn other_letters(old: &str, draw: usize) -> String {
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
