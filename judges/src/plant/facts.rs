//! Makes a copy of an answer in which the facts are wrong.

use std::collections::BTreeMap;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::substitutes::{
    ordinal_suffix, other_count, other_digits, other_letters, other_number_word, other_numeral,
    other_word, other_year,
};
use crate::fact::Meaning;
use crate::read::ideographs::is_wide_digit;
use crate::read::matching::{Side, ValueIndex};
use crate::read::numeral::FRACTION_SIGNS;
use crate::read::scan::Scan;
use crate::read::sections::LONGEST_WHOLE;
use crate::read::token::{Kind, Tokens};
use crate::read::value::{Form, Mention, Moment, Value};
use crate::read::words::{WordIndex, words};
use crate::{FactSet, Reader};

/// A wrong value must not equal another fact, so it is drawn up to this many times.
const ATTEMPTS: u64 = 48;
/// After this many draws, a figure may grow by a digit and a date may change its year.
const CLOSE_ATTEMPTS: u64 = 16;
/// A margin on the tolerance, so that the new figure is outside it whichever figure it is measured
/// from.
const SLACK: f64 = 1.1;

/// New text for some tokens, by token number.
type Edits = BTreeMap<usize, String>;

/// A copy of `answer` in which every statement of one of `facts` is wrong, in the same style and at
/// about the same length. `None` if no fact could be corrupted, or it is too long to read whole.
pub fn plant_errors(reader: &Reader, answer: &str, facts: &FactSet, seed: u64) -> Option<String> {
    if answer.len() > LONGEST_WHOLE {
        return None;
    }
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
    /// A seeded number that is the same for each occurrence of a token, so that the copy is
    /// consistent.
    fn draw(&self, token: usize, attempt: u64) -> usize {
        // Figures are keyed by their first digit, which is all that the first tokens of "1,250" and
        // "1250" share.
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

    /// Changes the facts among mentions that share their text, and rereads the result to check it.
    fn wrong_values(&self, group: &[Mention]) -> Option<Edits> {
        let tokens = &self.scan.tokens;
        let fact = group.iter().find(|mention| self.is_fact(mention))?;
        let bytes = tokens.bytes(fact.run.clone());
        let valid = (0..ATTEMPTS).find_map(|attempt| {
            let mut edits = Edits::new();
            for mention in group.iter().filter(|mention| self.is_fact(mention)) {
                self.change(mention, attempt, &mut edits);
            }
            let reread = self.reread(fact, &apply(tokens, bytes.clone(), &edits));
            let valid =
                reread.len() == group.len() && !reread.iter().any(|mention| self.is_fact(mention));
            (valid && (attempt >= CLOSE_ATTEMPTS || rises(&reread) == rises(group)))
                .then_some(edits)
        });
        valid.or_else(|| self.bare_number(fact))
    }

    /// The values in the new text of a mention.
    fn reread(&self, old: &Mention, text: &str) -> Vec<Mention> {
        let mut mentions = self.reader.scan(text).mentions;
        // Without its sentence, "4/22" is read as two numbers as well as a date.
        if matches!(old.value, Value::Moment(_))
            && mentions.first().is_some_and(|first| first.incidental)
        {
            mentions.truncate(1);
        }
        mentions
    }

    /// Replaces the whole figure with a number, when no change to one word moves it far enough.
    fn bare_number(&self, mention: &Mention) -> Option<Edits> {
        let drawn =
            (0..ATTEMPTS).map(|attempt| (11 + self.draw(mention.core, attempt) % 889).to_string());
        let number = drawn.into_iter().find(|number| {
            !self
                .reread(mention, number)
                .iter()
                .any(|new| self.is_fact(new))
        })?;
        let mut edits: Edits = mention
            .run
            .clone()
            .map(|token| (token, String::new()))
            .collect();
        edits.insert(mention.core, number);
        Some(edits)
    }

    fn change(&self, mention: &Mention, attempt: u64, edits: &mut Edits) {
        let (tokens, mut core) = (&self.scan.tokens, mention.core);
        let far = attempt >= CLOSE_ATTEMPTS;
        if matches!(mention.value, Value::Figure(figure) if figure.amount != 0.0)
            && tokens.str(core) == "0"
            && (tokens.links_digits(core + 1, '.')
                || tokens.links_digits(core + 1, ',') && mention.run.contains(&(core + 2)))
        {
            core += 2;
        }
        let (old, draw) = (tokens.str(core), self.draw(core, attempt));
        let new = match mention.value {
            Value::Figure(_) if tokens.at(core).kind == Kind::Word && far => {
                (11 + draw % 89).to_string()
            }
            _ if tokens.at(core).kind == Kind::Ideograph || old.starts_with(is_wide_digit) => {
                other_numeral(old, draw)
            }
            _ if tokens.at(core).kind == Kind::Mark => {
                FRACTION_SIGNS[draw % FRACTION_SIGNS.len()].0.into()
            }
            Value::Figure(_) | Value::Moment(Moment::Day { .. })
                if tokens.at(core).kind == Kind::Word =>
            {
                other_number_word(tokens, core, draw)
            }
            _ if tokens.at(core).kind == Kind::Word => other_word(tokens, core, draw),
            Value::Figure(figure) if figure.form == Form::Year => other_year(old, draw, far),
            Value::Figure(_) if far => format!("{}{}", 1 + draw / 9 % 9, other_digits(old, draw)),
            Value::Figure(_) | Value::Identifier(_) => other_digits(old, draw),
            Value::Moment(moment) => other_count(old, moment, draw, far),
        };
        let suffix = tokens.at(core + 1);
        if suffix.touches() && suffix.reads_any(&["st", "nd", "rd", "th"]) {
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
