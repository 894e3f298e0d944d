//! Pairs whose winner is known: an answer beside copies with more and more of its facts corrupted.

use std::collections::HashSet;

use reenact_events::seeded;
use reenact_judges::{FactSet, Reader, Span, plant_errors};
use reenact_wire::Text;

use crate::judged_pairs::{Case, Winner};
use crate::pairs::{PairText, Pairs};
use crate::result::ErrorSize;

/// Adds the planted pairs of up to `most` answers, each from a group of its own.
pub fn plant(pairs: &mut Pairs, reader: Reader, most: usize, seed: u64) {
    let (mut groups, mut lacks_evidence) = (HashSet::new(), 0);
    let mut order = pairs.texts.clone();
    order.sort_by_cached_key(|pair| seeded(seed, &[&pair.id, "planted"]));
    for pair in order {
        if groups.len() == most {
            break;
        }
        let Case { group, label, .. } = pairs.judged.cases[pair.case].clone();
        if groups.contains(&group) {
            continue;
        }
        let (intact, facts) = best_answer(&reader, &pair, label);
        let copies = corrupt(&reader, &pair, &intact, facts, seed);
        if !copies.is_empty() {
            groups.insert(group.clone());
            lacks_evidence += usize::from(pair.evidence.trim().is_empty());
        }
        for (size, faulty) in copies {
            let case = pairs.add(Case {
                group: group.clone(),
                label: Some(Winner::A),
                planted: Some(size),
                lacks_evidence: pair.evidence.trim().is_empty(),
                ..Case::default()
            });
            pairs.texts.push(PairText {
                case,
                answers: [intact.clone(), faulty.into()],
                ..pair.clone()
            });
        }
    }
    if groups.is_empty() && most > 0 {
        let note = "No errors were planted, since no answer has a fact that its evidence states.";
        pairs.judged.notes.push(note.to_owned());
    }
    pairs.judged.notes.extend((lacks_evidence > 0).then(|| {
        format!(
            "Of the answers with planted errors, {lacks_evidence} of {} came with no evidence, so only a \
             judge that knows the facts can find those errors.",
            groups.len()
        )
    }));
}

/// The labelled winner, or else the answer with more facts. Facts that the evidence does not state
/// are left alone, since a copy with other unsupported ones would be no worse.
fn best_answer(reader: &Reader, pair: &PairText, label: Option<Winner>) -> (Text, Vec<Span>) {
    let evidence = (!pair.evidence.trim().is_empty()).then(|| reader.read_evidence(&pair.evidence));
    let [a, b] = pair.answers.clone().map(|answer| {
        let all = FactSet::by_rules(reader, &answer, &pair.question);
        let supported = (all.facts().iter())
            .filter(|fact| {
                evidence
                    .as_ref()
                    .is_none_or(|evidence| evidence.states(fact))
            })
            .map(|fact| Span {
                kind: fact.kind(),
                text: fact.text().to_owned(),
            });
        (answer, supported.collect::<Vec<_>>())
    });
    match label {
        Some(Winner::B) => b,
        Some(Winner::Tie) | None if b.1.len() > a.1.len() => b,
        _ => a,
    }
}

/// Makes copies of an answer with errors of each size. A larger error includes the smaller ones.
fn corrupt(
    reader: &Reader,
    pair: &PairText,
    answer: &str,
    mut facts: Vec<Span>,
    seed: u64,
) -> Vec<(ErrorSize, String)> {
    let seed = seeded(seed, &[&pair.id, "errors"]);
    facts.sort_by_cached_key(|fact| seeded(seed, &[&fact.text]));
    let mut sizes = vec![
        (ErrorSize::One, 1),
        (ErrorSize::Half, facts.len().div_ceil(2)),
        (ErrorSize::All, facts.len()),
    ];
    sizes.dedup_by_key(|(_, count)| *count);
    let copy = |(size, count): (ErrorSize, usize)| {
        let chosen = FactSet::new(reader, facts.get(..count)?, answer, &pair.question);
        Some((size, plant_errors(reader, answer, &chosen, seed)?))
    };
    sizes.into_iter().filter_map(copy).collect()
}
