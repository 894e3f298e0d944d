//! Finds the events whose answers an instruction gives away.

use std::collections::HashSet;

use reenact_judges::{Evidence, FactSet};
use reenact_plan::{Error, reference_text};

use crate::subject::{Subject, system_prompt};

/// The ids of the events with a fact in their reference that `instruction` states. Such an answer
/// may be copied from the instruction, which also counts as its evidence.
///
/// A fact is not given away if the logged system prompt had it, or if most answers share it, as
/// they might a currency. Restoring such a fact is a true repair.
pub fn given_away(subject: &Subject, instruction: &str) -> Result<HashSet<String>, Error> {
    let trials = &subject.plan.trials;
    let stated = trials.reader.read_evidence(instruction);
    let stated = Evidence::new([&stated]);
    let mut ids_by_fact: std::collections::HashMap<String, HashSet<&String>> = Default::default();
    for case in &subject.cases {
        let event = subject.event(case.place)?;
        let facts = FactSet::by_rules(
            &trials.reader,
            &reference_text(&event).1,
            &trials.question(&event),
        );
        for fact in facts.facts().iter().filter(|fact| stated.states(fact)) {
            let prompt = system_prompt(event.prompt());
            if !Evidence::new([&trials.reader.read_evidence(&prompt)]).states(fact) {
                ids_by_fact
                    .entry(fact.text().to_lowercase())
                    .or_default()
                    .insert(&case.id);
            }
        }
    }
    let particular = ids_by_fact
        .into_values()
        .filter(|ids| 2 * ids.len() <= subject.cases.len());
    Ok(particular.flatten().cloned().collect())
}
