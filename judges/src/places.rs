//! Where in a text its facts are stated, so that they can be marked.

use std::ops::Range;

use crate::fact::Meaning;
use crate::read::matching::{Side, ValueIndex};
use crate::read::words::{WordIndex, words};
use crate::{FactSet, Reading};

/// The limit on places, over all facts. Close amounts all match one another, so without a limit the
/// places could grow with the square of the facts.
const MOST_PLACES: usize = 100_000;
const FEWEST_EACH: usize = 4;

impl Reading<'_> {
    /// For each fact, the byte ranges that state it, up to the limit. A fact has at least one range
    /// exactly when [`Self::states`] is true.
    pub fn places(&self, facts: &FactSet) -> Vec<Vec<Range<usize>>> {
        if facts.is_empty() {
            return Vec::new();
        }
        let most = FEWEST_EACH.max(MOST_PLACES / facts.facts().len());
        let mut all = vec![Vec::new(); facts.facts().len()];
        for (section, scan) in self.sections() {
            let tokens = &scan.tokens;
            let runs: Vec<_> = words(tokens, 0..tokens.all.len())
                .map(|word| word.1)
                .collect();
            let phrases = WordIndex::new(tokens);
            let values = scan.mentions.iter().map(|mention| mention.value).zip(0..);
            let values = ValueIndex::<usize>::tagged(Side::Text, values);
            let each = facts.facts().iter().zip(&mut all);
            for (fact, places) in each.filter(|(_, places)| places.len() < most) {
                let bytes = |run| section.place(tokens.bytes(run));
                match &fact.meaning {
                    Meaning::Value(value) => {
                        let found = values.matching(*value, most).into_iter();
                        places.extend(found.map(|at| bytes(scan.mentions[at].run.clone())));
                    }
                    Meaning::Phrase(keys) => {
                        let found = phrases.places(keys).filter_map(|first| {
                            let last = runs.get(first + keys.len().checked_sub(1)?)?;
                            Some(runs.get(first)?.start..last.end)
                        });
                        let own = found.filter(|run| section.owns(tokens.at(run.start).start));
                        places.extend(own.take(most).map(bytes));
                    }
                }
            }
        }
        all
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
