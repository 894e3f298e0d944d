//! Two answers that give rival facts, such as a price and an old price.

use reenact_events::Event;
use reenact_judges::{Fact, FactSet, Reader};
use reenact_records::Conflict;
use reenact_wire::Text;

/// Finds a type of fact for which each answer states a fact of `pool` and they share none.
pub fn find_conflict(
    reader: &Reader,
    pool: &FactSet,
    events: [&Event; 2],
    mut evidence: [&[Text]; 2],
) -> Option<Conflict> {
    let answers = events.map(Event::statement);
    let answers = answers.each_ref().map(|text| reader.read(text));
    let stated_by = |fact: &Fact| answers.each_ref().map(|answer| answer.states(fact));
    let stated: Vec<_> = (pool.facts().iter())
        .map(|fact| (fact.kind(), stated_by(fact)))
        .collect();
    let mut kinds: Vec<_> = stated.iter().map(|fact| fact.0).collect();
    kinds.sort_by_key(|kind| kind.name());
    kinds.dedup();
    let kind = kinds.into_iter().find(|&kind| {
        let has = |sides| stated.contains(&(kind, sides));
        has([true, false]) && has([false, true]) && !has([true, true])
    })?;
    // Sorted, so that the order does not depend on which log is the baseline.
    evidence.sort();
    let first = evidence.into_iter().flatten().find_map(|text| {
        let facts = FactSet::by_rules(reader, text, "");
        let rivals = facts.facts().iter().filter(|fact| fact.kind() == kind);
        rivals.map(stated_by).find(|sides| sides[0] != sides[1])
    });
    Some(match first {
        Some([_, true]) => Conflict::Earlier,
        Some(_) => Conflict::Later,
        None => Conflict::Unplaced,
    })
}
