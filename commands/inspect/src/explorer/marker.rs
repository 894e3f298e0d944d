//! Marks an event's facts in its texts, with the reader that scored them.

use std::collections::BTreeMap;

use reenact_judges::{FactSet, Reader};
use reenact_records::{Found, TrialRow};

use super::story::{Excerpt, Fact};

pub struct Marker {
    pub reader: Reader,
    pub facts: FactSet,
}

impl Marker {
    pub fn facts(&self) -> Vec<Fact> {
        let facts = self.facts.facts().iter().map(|fact| Fact {
            kind: fact.kind().name(),
            text: fact.text().to_owned(),
        });
        facts.collect()
    }

    /// The text with its marks, and the facts that it lacks.
    pub fn mark(&self, text: &str) -> (Excerpt, Vec<usize>) {
        let places = self.reader.read(text).places(&self.facts);
        let missed = (0..places.len()).filter(|&fact| places[fact].is_empty());
        (Excerpt::marked(text, &places), missed.collect())
    }

    /// Whether an answer that lacks these facts is what the row counted. Another release's reader
    /// may have read the same text otherwise.
    pub fn agrees(&self, missed: &[usize], row: &TrialRow) -> bool {
        let mut by_type = BTreeMap::<String, Found>::new();
        for (at, fact) in self.facts.facts().iter().enumerate() {
            let count = by_type.entry(fact.kind().name().to_owned()).or_default();
            count.total += 1;
            count.found += u64::from(missed.binary_search(&at).is_err());
        }
        by_type == row.facts.by_type
    }
}
