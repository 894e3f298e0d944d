//! A fact, the span of text it comes from, and the built-in rules that pick spans.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::read::index::Index;
use crate::read::names::names;
use crate::read::scan::Scan;
use crate::read::sections::Section;
use crate::read::value::{Figure, Form, Moment, Unit, Value};
use crate::read::words::words;
use crate::{Reader, Reading};

/// The kinds of fact that recall is reported by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FactType {
    Entity,
    /// A count or a measure.
    Number,
    Money,
    Percent,
    /// A day, month, quarter, year or time of day.
    Date,
}

impl FactType {
    /// Every type, in the order of reports.
    pub const ALL: [Self; 5] = [
        Self::Entity,
        Self::Number,
        Self::Money,
        Self::Percent,
        Self::Date,
    ];

    /// Its name in files and tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Entity => "entity",
            Self::Number => "number",
            Self::Money => "money",
            Self::Percent => "percent",
            Self::Date => "date",
        }
    }
}

/// A piece of text that a model or the rules picked as a fact.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    /// The type that the model or the rules gave it.
    #[serde(rename = "type")]
    pub kind: FactType,
    pub text: String,
}

/// Something that an answer can state.
#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    text: String,
    pub(crate) meaning: Meaning,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Meaning {
    Value(Value),
    /// The keys of a name's words.
    Phrase(Vec<u64>),
}

/// What two spellings of one fact have in common.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Identity {
    Figure(u64, Unit),
    Moment(Moment),
    Identifier(u64),
    Phrase(Vec<u64>),
}

impl Fact {
    /// The type that the reader finds, which may differ from its span's.
    pub fn kind(&self) -> FactType {
        match self.meaning {
            Meaning::Phrase(_) | Meaning::Value(Value::Identifier(_)) => FactType::Entity,
            Meaning::Value(Value::Moment(_)) => FactType::Date,
            Meaning::Value(Value::Figure(Figure { unit, form, .. })) => match (unit, form) {
                (Unit::Currency(_), _) => FactType::Money,
                (Unit::Percent, _) => FactType::Percent,
                (_, Form::Year) => FactType::Date,
                (_, Form::Code) => FactType::Entity,
                _ => FactType::Number,
            },
        }
    }

    /// Its words. Both ends of a range have the whole range as their text.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn value(scan: &Scan, run: Range<usize>, value: Value) -> Self {
        Self {
            text: scan.text(run).to_owned(),
            meaning: Meaning::Value(value),
        }
    }

    pub(crate) fn phrase(scan: &Scan, run: Range<usize>) -> Self {
        let keys = words(&scan.tokens, run.clone())
            .map(|(key, _)| key)
            .collect();
        Self {
            text: scan.text(run).to_owned(),
            meaning: Meaning::Phrase(keys),
        }
    }

    pub(crate) fn is_in(&self, index: &Index) -> bool {
        match &self.meaning {
            Meaning::Value(value) => index.values.matches(*value, 1.0),
            Meaning::Phrase(keys) => index.words.contains(keys),
        }
    }

    pub(crate) fn identity(&self) -> Identity {
        match &self.meaning {
            Meaning::Phrase(keys) => Identity::Phrase(keys.clone()),
            Meaning::Value(Value::Identifier(key)) => Identity::Identifier(*key),
            Meaning::Value(Value::Moment(moment)) => Identity::Moment(*moment),
            Meaning::Value(Value::Figure(figure)) => {
                let unit = if matches!(figure.unit, Unit::Currency("usd" | "¢")) {
                    Unit::Currency("$")
                } else {
                    figure.unit
                };
                Identity::Figure(figure.amount.to_bits(), unit)
            }
        }
    }
}

/// The facts that the built-in rules pick, in the text's order, repeats included.
pub(crate) fn by_rules(section: &Section, scan: &Scan) -> Vec<Fact> {
    let values = scan.mentions.iter().filter(|mention| !mention.incidental);
    let values = values.map(|mention| {
        (
            mention.run.start,
            Fact::value(scan, mention.run.clone(), mention.value),
        )
    });
    let names = names(scan)
        .into_iter()
        .filter(|run| section.owns(scan.tokens.at(run.start).start))
        .map(|run| (run.start, Fact::phrase(scan, run)));
    let mut placed: Vec<_> = values.chain(names).collect();
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, fact)| fact).collect()
}

/// One span for each fact, or for the two facts of a range.
pub(crate) fn spans(facts: &[Fact]) -> Vec<Span> {
    let mut spans: Vec<_> = facts
        .iter()
        .map(|fact| Span {
            kind: fact.kind(),
            text: fact.text.clone(),
        })
        .collect();
    spans.dedup();
    spans
}

impl Reader {
    /// The spans that the built-in rules pick: figures, dates, identifiers and proper names.
    pub fn spans(&self, text: &str) -> Vec<Span> {
        let reading = self.read(text);
        let facts = (reading.sections()).flat_map(|(section, scan)| by_rules(&section, &scan));
        spans(&facts.collect::<Vec<_>>())
    }
}

impl Reading<'_> {
    /// Whether the text states this fact, in any spelling.
    pub fn states(&self, fact: &Fact) -> bool {
        self.finds(&fact.text, |index| fact.is_in(index))
    }
}
