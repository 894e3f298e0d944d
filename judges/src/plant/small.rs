//! Plants one small error in an answer, of a kind that a careless judge would miss.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::facts::plant_errors;
use crate::prose::conclusion::yes_no;
use crate::prose::conflict::{are_of_one_kind, has_exchanged_values, is_negative};
use crate::prose::{Prose, Word, WordKind};
use crate::{FactSet, FactType, Reader};

/// At most this many of an answer's values are tried for an exchange.
const MOST_VALUES: usize = 12;

const VERBS: [&str; 9] = [
    "is", "are", "was", "were", "will", "does", "should", "must", "would",
];

const ADDED_CLAIMS: [&str; 3] = [
    "This was confirmed by the Alderwick Institute in 1987.",
    "An extra fee of $37.50 has applied to this since last spring.",
    "The Marlowe Commission has since ruled that this must change by 2031.",
];

/// One small error.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum SmallError {
    /// One figure or date is wrong.
    Figure,
    /// One statement says the opposite.
    Negation,
    /// Two values have changed places.
    Exchange,
    /// An invented claim is added.
    AddedClaim,
}

impl SmallError {
    /// Every kind, in the order in which the pilot's events take them.
    pub const ALL: [Self; 4] = [
        Self::Figure,
        Self::Negation,
        Self::Exchange,
        Self::AddedClaim,
    ];

    /// The kind's name in a report.
    pub fn description(self) -> &'static str {
        match self {
            Self::Figure => "a wrong figure",
            Self::Negation => "a negation",
            Self::Exchange => "two values exchanged",
            Self::AddedClaim => "an added claim",
        }
    }
}

/// A copy of `answer` with one error of this kind, or `None` if none can be planted.
pub fn plant_small_error(
    reader: &Reader,
    answer: &str,
    question: &str,
    kind: SmallError,
    seed: u64,
) -> Option<String> {
    let draw = |count: usize| (seed % count.max(1) as u64) as usize;
    match kind {
        SmallError::Figure => {
            let mut facts = FactSet::by_rules(reader, answer, question);
            facts.retain(|fact| fact.kind() != FactType::Entity);
            let chosen = facts.facts().get(draw(facts.facts().len()))?.clone();
            facts.retain(|fact| *fact == chosen);
            plant_errors(reader, answer, &facts, seed)
        }
        SmallError::Negation => negate(&reader.prose(answer), &reader.prose(question)),
        SmallError::Exchange => exchange(reader, &reader.prose(answer)),
        SmallError::AddedClaim => {
            let claim = ADDED_CLAIMS[draw(ADDED_CLAIMS.len())];
            let answer = answer.trim_end();
            let stop = if answer.ends_with(char::is_alphanumeric) {
                "."
            } else {
                ""
            };
            (!answer.is_empty()).then(|| format!("{answer}{stop} {claim}"))
        }
    }
}

fn negate(answer: &Prose, question: &Prose) -> Option<String> {
    let opening = answer.words.first()?;
    if answer.is_any(opening, &["yes", "no"]) {
        let opposite = yes_no(answer.text()).map(|is_yes| if is_yes { "No" } else { "Yes" });
        if let Some(opposite) = opposite {
            return Some(replace(answer, &[(opening, opposite)]));
        }
    }
    let is_new = |word: &Word| word.has_meaning() && !question.has(answer, word);
    let clauses = (answer.claims()).flat_map(|claim| claim.chunk_by(|a, b| a.clause == b.clause));
    let mut meaningful =
        clauses.filter(|clause| clause.iter().any(is_new) && !is_negative(answer, clause));
    let verb = meaningful.find_map(|clause| {
        clause
            .iter()
            .skip(1)
            .find(|word| answer.is_any(word, &VERBS))
    })?;
    let negated = format!("{} not", answer.text_of(std::slice::from_ref(verb)));
    Some(replace(answer, &[(verb, &negated)]))
}

fn exchange(reader: &Reader, answer: &Prose) -> Option<String> {
    let values = answer
        .words
        .iter()
        .filter(|word| word.kind == WordKind::Value);
    let values: Vec<&Word> = values.take(MOST_VALUES).collect();
    let text = |word| answer.text_of(std::slice::from_ref(word));
    let later = |at: usize| values[at + 1..].iter().map(move |&second| (at, second));
    (0..values.len()).flat_map(later).find_map(|(at, second)| {
        let first = values[at];
        (first.stem != second.stem && are_of_one_kind(answer, first, answer, second))
            .then(|| replace(answer, &[(first, text(second)), (second, text(first))]))
            // Exchanging two items of a list may not change its meaning.
            .filter(|copy| has_exchanged_values(answer, &reader.prose(copy)))
    })
}

/// `edits` are in the order of the text.
fn replace(answer: &Prose, edits: &[(&Word, &str)]) -> String {
    let mut text = answer.text().to_owned();
    for (word, new) in edits.iter().rev() {
        text.replace_range(answer.scan.tokens.bytes(word.tokens.clone()), new);
    }
    text
}
