//! Finds contradictions between two texts that use the same words and values.

use std::mem::discriminant;

use super::{Prose, Word, WordKind, stems, value_key};
use crate::hashing::{HashMap, HashSet};
use crate::read::value::{Form, Value};

/// At most this many clauses or values of a text are compared with the other text's.
const MOST_COMPARED: usize = 200;

/// In each row, the words of one side contradict those of the other.
const OPPOSITES: [[&[&str]; 2]; 5] = [
    [RISES, FALLS],
    [
        &["allowed", "permitted", "accepted", "approved", "eligible"],
        &[
            "forbidden",
            "prohibited",
            "banned",
            "rejected",
            "denied",
            "ineligible",
        ],
    ],
    [&["before", "earlier"], &["after", "later"]],
    [&["above", "over", "least"], &["below", "under"]],
    [&["open", "available"], &["closed", "unavailable"]],
];
const RISES: &[&str] = &[
    "increase",
    "increased",
    "rose",
    "grew",
    "up",
    "gain",
    "profit",
    "inflow",
];
pub(crate) const FALLS: &[&str] = &[
    "decrease",
    "decreased",
    "decline",
    "declined",
    "fell",
    "drop",
    "dropped",
    "down",
    "loss",
    "outflow",
];

/// Whether a statement of `one` is negated in `other`, or the other way round.
pub(crate) fn is_negated(one: &Prose, other: &Prose) -> bool {
    let (ours, theirs) = (statements(one), statements(other));
    let contradicts = |own: &Statement, others: &[Statement]| {
        let mut alike = others.iter().filter(|other| own.is_like(other)).peekable();
        alike.peek().is_some() && alike.all(|other| other.is_negative != own.is_negative)
    };
    let any = |own: &[Statement], others| own.iter().any(|own| contradicts(own, others));
    any(&ours, &theirs) && any(&theirs, &ours) || has_opposite(one, other)
}

/// Whether a clause of `other` speaks of the same thing as one of `one`, with the opposite word.
fn has_opposite(one: &Prose, other: &Prose) -> bool {
    let has = |text: &Prose, words: &[Word], any| words.iter().any(|word| text.is_any(word, any));
    let mut sides = OPPOSITES.iter().flat_map(|&[a, b]| [(a, b), (b, a)]);
    sides.any(|(ours, theirs)| {
        let with = |text, any| clauses_with(text, any).take(MOST_COMPARED);
        !has(one, &one.words, theirs) && !has(other, &other.words, ours) && {
            let others: Vec<_> = with(other, theirs).map(stems).collect();
            with(one, ours).any(|own| {
                let subject = own
                    .iter()
                    .filter(|word| word.has_meaning() && !one.is_any(word, ours));
                let subject: Vec<u64> = subject.map(|word| word.stem).collect();
                others.iter().any(|clause| {
                    let shared = subject.iter().filter(|stem| clause.contains(stem));
                    4 * shared.count() >= 3 * subject.len().max(1)
                })
            })
        }
    })
}

/// The clauses that affirm one of these words.
fn clauses_with<'a>(text: &'a Prose, any: &'a [&str]) -> impl Iterator<Item = &'a [Word]> {
    text.clauses().filter(move |clause| {
        clause.iter().any(|word| text.is_any(word, any)) && !is_negative(text, clause)
    })
}

struct Statement {
    stems: HashSet<u64>,
    is_negative: bool,
}

impl Statement {
    /// Whether they share at least three quarters of the longer one's words.
    fn is_like(&self, other: &Self) -> bool {
        let shared = self.stems.intersection(&other.stems).count();
        4 * shared >= 3 * self.stems.len().max(other.stems.len())
    }
}

fn statements(text: &Prose) -> Vec<Statement> {
    let statements = text.clauses().map(|clause| Statement {
        stems: (clause.iter().filter(|word| word.has_meaning()))
            .map(|word| word.stem)
            .collect(),
        is_negative: is_negative(text, clause),
    });
    let statements = statements.filter(|statement| !statement.stems.is_empty());
    statements.take(MOST_COMPARED).collect()
}

/// Whether a clause is negated. "Not only" and "no more than" do not count.
pub(crate) fn is_negative(text: &Prose, clause: &[Word]) -> bool {
    let denies = |at: usize| {
        let softens = |next: &Word| text.is_any(next, &["only", "more", "less", "later", "fewer"]);
        clause[at].kind == WordKind::Negation && !clause.get(at + 1).is_some_and(softens)
    };
    (0..clause.len()).any(denies)
}

/// Whether two values that both texts state have changed places.
pub(crate) fn has_exchanged_values(one: &Prose, other: &Prose) -> bool {
    let (ours, theirs) = (subjects(one), subjects(other));
    let both = (ours.iter()).filter_map(|(stem, own)| Some((own, theirs.get(stem)?)));
    let moved: Vec<_> = both.filter(|(own, other)| own != other).collect();
    let shared = |a: &HashSet<u64>, b: &HashSet<u64>| a.intersection(b).count();
    // The reader takes "from $40 to $55" for a range, which is one word.
    let is_reversed = |word: &Word| match one.mentions(word) {
        [from, to] if !other.stems().contains(&word.stem) => other
            .stems()
            .contains(&value_key(&[to.clone(), from.clone()])),
        _ => false,
    };
    one.words.iter().any(is_reversed)
        || moved.iter().any(|(first_here, first_there)| {
            moved.iter().any(|(second_here, second_there)| {
                shared(first_here, second_there) > shared(first_here, first_there)
                    && shared(second_here, first_there) > shared(second_here, second_there)
            })
        })
}

/// For each value, the words that describe it: its whole clause, or the words since the previous
/// value of its kind if the clause has several.
fn subjects(text: &Prose) -> HashMap<u64, HashSet<u64>> {
    let mut subjects: HashMap<u64, HashSet<u64>> = HashMap::default();
    let clauses = text.clauses().flat_map(|own| own.chunks(MOST_COMPARED));
    let values = clauses.flat_map(|clause| {
        let places = (0..clause.len()).filter(|&at| clause[at].kind == WordKind::Value);
        places.map(move |at| (clause, at))
    });
    let is_identifier = |word| matches!(text.mentions(word)[0].value, Value::Identifier(_));
    let values = values.filter(|(clause, at)| !is_identifier(&clause[*at]));
    for (clause, at) in values.take(MOST_COMPARED) {
        let is_alike = |word: &Word| are_of_one_kind(text, &clause[at], text, word);
        let start = clause[..at].iter().rposition(is_alike);
        let is_alone = start.is_none() && !clause[at + 1..].iter().any(is_alike);
        let words = match is_alone {
            true => clause,
            false => &clause[start.map_or(0, |start| start + 1)..at],
        };
        let meaningful = words.iter().filter(|word| {
            (word.has_meaning() || !is_alone && text.is_any(word, &["from", "to"]))
                && !is_alike(word)
        });
        let subject = subjects.entry(clause[at].stem).or_default();
        subject.extend(meaningful.map(|word| word.stem));
    }
    subjects
}

/// Whether two words are values of the same kind, such as two prices or two dates.
pub(crate) fn are_of_one_kind(one: &Prose, ours: &Word, other: &Prose, theirs: &Word) -> bool {
    let values = one
        .mentions(ours)
        .first()
        .zip(other.mentions(theirs).first());
    let dates = [is_date(one, ours), is_date(other, theirs)];
    values.is_some_and(|(ours, theirs)| match (ours.value, theirs.value) {
        _ if dates.contains(&true) => dates == [true; 2],
        (Value::Figure(ours), Value::Figure(theirs)) => {
            discriminant(&ours.unit) == discriminant(&theirs.unit)
        }
        (ours, theirs) => discriminant(&ours) == discriminant(&theirs),
    })
}

pub(crate) fn is_date(text: &Prose, word: &Word) -> bool {
    text.mentions(word)
        .first()
        .is_some_and(|mention| match mention.value {
            Value::Figure(figure) => figure.form == Form::Year,
            value => matches!(value, Value::Moment(_)),
        })
}
