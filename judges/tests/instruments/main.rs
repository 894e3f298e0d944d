//! The instruments, through their public API.
#![cfg(test)]

mod facts;
mod grade_figures;
mod grade_properties;
mod grades;
mod judge;
mod kinds;
mod locales;
mod look_alikes;
mod matching;
mod near_misses;
mod planting;
mod properties;
mod public_data;
mod refusals;
mod retrieval;
mod size;
mod spellings;
mod substance;

use reenact_judges::{FactSet, Reader};

fn facts_of(reference: &str) -> FactSet {
    FactSet::by_rules(&Reader::default(), reference, "")
}

/// How many of the facts a text states.
fn stated(facts: &FactSet, text: &str) -> usize {
    stated_in(&Reader::default(), facts, text)
}

fn stated_in(reader: &Reader, facts: &FactSet, text: &str) -> usize {
    let reading = reader.read(text);
    facts
        .facts()
        .iter()
        .filter(|fact| reading.states(fact))
        .count()
}

/// The facts as `type:text`, a bar apart.
fn listed(facts: &FactSet) -> String {
    let each = facts
        .facts()
        .iter()
        .map(|fact| format!("{}:{}", fact.kind().name(), fact.text()));
    each.collect::<Vec<_>>().join("|")
}
