//! Kinds of figure, and the instructions that make a model careful with one.

use reenact_wire::{Message, Role};

use super::text;

const UNITS_OF_TIME: [&str; 7] = ["second", "minute", "hour", "day", "week", "month", "year"];
const CARE: [&str; 5] = ["exact", "exactly", "verbatim", "copy", "unchanged"];
const NEGATIONS: [&str; 4] = ["not", "never", "don", "avoid"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Figure {
    Amount,
    Percentage,
    Date,
    Duration,
}

impl Figure {
    pub const ALL: [Self; 4] = [Self::Amount, Self::Percentage, Self::Date, Self::Duration];

    /// What an instruction calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Amount => "amount",
            Self::Percentage => "percentage",
            Self::Date => "date",
            Self::Duration => "duration",
        }
    }

    pub fn is_in(self, statement: &str) -> bool {
        let words: Vec<_> = text::words(statement).collect();
        let nexts = words.iter().skip(1).chain([&""]);
        let mut figures = words
            .iter()
            .zip(nexts)
            .filter(|(word, _)| text::has_digit(word));
        figures.any(|(figure, next)| match self {
            Self::Amount => figure.starts_with(['$', '€', '£']),
            Self::Percentage => figure.ends_with('%'),
            Self::Date => text::MONTHS.contains(next),
            Self::Duration => UNITS_OF_TIME.contains(&next.trim_end_matches('s')),
        })
    }

    /// Whether a sentence of the system prompt names this kind, and asks that it be copied exactly.
    pub fn is_minded(self, prompt: &[Message]) -> bool {
        let asks = |sentence: &str| {
            let words: Vec<_> = text::words(sentence).map(str::to_lowercase).collect();
            let has_any =
                |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
            let is_named = words
                .iter()
                .any(|word| word.trim_end_matches('s') == self.name());
            is_named && has_any(&CARE) && !has_any(&NEGATIONS)
        };
        (prompt
            .iter()
            .filter(|message| matches!(message.role, Role::System | Role::Developer)))
        .flat_map(Message::texts)
        .any(|text| text.split(['.', '\n']).any(asks))
    }
}
