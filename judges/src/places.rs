//! Where in a text its facts are stated, so that they can be marked.

use std::ops::Range;

use crate::fact::Meaning;
use crate::read::matching::{Side, ValueIndex};
use crate::read::words::words;
use crate::{FactSet, Reading};

impl Reading<'_> {
    /// For each fact, the bytes of every place that states it. A fact has a place just when
    /// [`Self::states`] holds.
    pub fn places(&self, facts: &FactSet) -> Vec<Vec<Range<usize>>> {
        if facts.is_empty() {
            return Vec::new();
        }
        let scan = self.scan();
        let tokens = &scan.tokens;
        let runs: Vec<_> = words(tokens, 0..tokens.all.len()).collect();
        let values: Vec<_> = (scan.mentions.iter())
            .map(|it| (ValueIndex::new(Side::Text, [it.value]), &it.run))
            .collect();
        let places = facts.facts().iter().map(|fact| match &fact.meaning {
            _ if !self.states(fact) => Vec::new(),
            Meaning::Value(value) => (values.iter())
                .filter(|(held, _)| held.matches(*value, 1.0))
                .map(|(_, run)| tokens.bytes((*run).clone()))
                .collect(),
            Meaning::Phrase(keys) => (self.index().words.places(keys))
                .filter_map(|first| {
                    let (first, last) = (runs.get(first)?, runs.get(first + keys.len() - 1)?);
                    Some(tokens.bytes(first.1.start..last.1.end))
                })
                .collect(),
        });
        places.collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::{FactSet, Reader};

    #[test]
    fn a_fact_is_placed_in_each_of_its_spellings() {
        let reader = Reader::default();
        let facts = FactSet::by_rules(&reader, "We paid Acme Supply $1.2M for 40 drums.", "");
        let text = "Café: 1,200,000 dollars, or $1.2 million, went to ACME supply for 50 drums.";
        let places = reader.read(text).places(&facts).into_iter();
        let words: Vec<Vec<&str>> = places
            .map(|places| places.into_iter().map(|bytes| &text[bytes]).collect())
            .collect();
        let money = vec!["1,200,000 dollars", "$1.2 million"];
        assert_eq!(words, [vec!["ACME supply"], money, vec![]]);
    }
}
