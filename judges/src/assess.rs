//! Scores one answer against a reference's facts.

use crate::fact::Meaning;
use crate::{Evidence, Fact, FactSet, Reading};

/// The texts that an answer is scored against.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    pub answer: &'a Reading<'a>,
    pub question: &'a Reading<'a>,
    /// The text that the facts came from.
    pub reference: &'a Reading<'a>,
    /// The evidence that the model was shown.
    pub shown: &'a [&'a Reading<'a>],
    /// The evidence that it could have fetched, beside what it was shown.
    pub available: &'a [&'a Reading<'a>],
}

/// Whether an answer states a fact, and if not, why not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// The answer states it.
    Found,
    /// It was in neither the prompt nor any offered tool's results.
    Unavailable,
    /// It could have been fetched, but was never shown.
    NotFetched,
    /// It was shown, and left out.
    NotUsed,
}

/// An answer's scores. `None` means not applicable.
#[derive(Clone, Debug, PartialEq)]
pub struct Assessment {
    /// The share of the reference's facts that the answer states.
    pub recall: Option<f64>,
    /// The harmonic mean of recall and the share of the answer's own facts that the reference states.
    pub f1: Option<f64>,
    /// The share of the answer's own figures and identifiers that occur in what it was shown.
    pub grounding: Option<f64>,
    /// The facts that the answer itself states.
    pub own: FactSet,
    /// One for each fact, in the set's order.
    pub fates: Vec<Fate>,
}

/// Scores an answer. Evidence is read only when a fact has to be looked up in it.
pub fn assess(facts: &FactSet, context: &Context) -> Assessment {
    let own = FactSet::of_reading(context.answer, context.question);
    let [shown, available] =
        [context.shown, context.available].map(|texts| Evidence::new(texts.iter().copied()));
    let fates: Vec<Fate> = facts
        .facts()
        .iter()
        .map(|fact| fate(fact, context.answer, &shown, &available))
        .collect();
    let recall = share(fates.iter().map(|&fate| fate == Fate::Found));
    let f1 = recall.map(|recall| {
        if recall == 0.0 {
            return 0.0;
        }
        // An answer in which the rules find no fact has added none that is wrong.
        let precision = share(
            own.facts()
                .iter()
                .map(|fact| context.reference.states(fact)),
        )
        .unwrap_or(1.0);
        2.0 * precision * recall / (precision + recall)
    });
    let figures = own
        .facts()
        .iter()
        .filter(|fact| matches!(fact.meaning, Meaning::Value(_)));
    let grounding = share(figures.map(|fact| shown.states(fact)));
    Assessment {
        recall,
        f1,
        grounding,
        own,
        fates,
    }
}

fn fate(fact: &Fact, answer: &Reading, shown: &Evidence, available: &Evidence) -> Fate {
    if answer.states(fact) {
        Fate::Found
    } else if shown.states(fact) {
        Fate::NotUsed
    } else if available.states(fact) {
        Fate::NotFetched
    } else {
        Fate::Unavailable
    }
}

fn share(outcomes: impl Iterator<Item = bool>) -> Option<f64> {
    let (hits, total) = outcomes.fold((0usize, 0usize), |(hits, total), hit| {
        (hits + usize::from(hit), total + 1)
    });
    (total > 0).then(|| hits as f64 / total as f64)
}
