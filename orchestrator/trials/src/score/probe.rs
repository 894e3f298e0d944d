//! Planted pairs: an answer beside one that is known to be worse, to see if a judge can tell.

use reenact_events::{Event, seeded};
use reenact_judges::{FactSet, Grade, SmallError, plant_errors, plant_small_error};
use reenact_plan::TrialPlan;
use reenact_wire::Text;

use super::grades::answer_key;
use crate::event_run::PlantedPair;

/// An event's best answer, with faulty copies of it.
pub struct PairDraft {
    intact: Text,
    corrupted: Option<Text>,
    small: Option<(SmallError, Text)>,
}

impl PairDraft {
    pub fn of(plan: &TrialPlan, event: &Event) -> Self {
        let (reader, question) = (&plan.reader, plan.question(event));
        let asked = reader.question(&question);
        let key = answer_key(plan, event, &asked);
        let grade = |text: &str| key.grade(&reader.prose(text), false);
        let seed = seeded(plan.seed, &[&event.id, "probe"]);
        let corrupt = |intact: &str| {
            let facts = FactSet::by_rules(reader, intact, &question);
            let is_one_word = intact.split_whitespace().count() == 1;
            let opposite =
                || plant_small_error(reader, intact, &question, SmallError::Negation, seed);
            let copy = (is_one_word.then(opposite).flatten())
                .or_else(|| plant_errors(reader, intact, &facts, seed));
            copy.filter(|copy| grade(copy) != Grade::Correct)
        };
        // The judge is shown `expected`, so one answer must agree with it and the other must not.
        let logged = event.answer();
        let mut corrupted = corrupt(&logged);
        let is_usable =
            !event.is_flagged() && grade(&logged) == Grade::Correct && corrupted.is_some();
        let intact = match &event.expected {
            Some(expected) if !is_usable && key.is_given() => {
                corrupted = corrupt(expected.first());
                Text::from(expected.first())
            }
            _ => logged,
        };
        let first = seeded(plan.seed, &[&event.id, "small error"]) as usize % SmallError::ALL.len();
        let mut kinds = SmallError::ALL;
        kinds.rotate_left(first);
        Self {
            small: kinds.into_iter().find_map(|kind| {
                let copy = plant_small_error(reader, &intact, &question, kind, seed)?;
                Some((kind, copy.into()))
            }),
            intact,
            corrupted: corrupted.map(Text::from),
        }
    }
}

/// A pair for each draft. An answer that cannot be corrupted is paired with another event's.
pub fn planted_pairs(drafts: &[PairDraft]) -> impl Iterator<Item = Option<PlantedPair>> {
    drafts.iter().enumerate().map(|(index, draft)| {
        let mut others = drafts[index..]
            .iter()
            .chain(&drafts[..index])
            .map(|other| &other.intact);
        let faulty = draft
            .corrupted
            .as_ref()
            .or_else(|| others.find(|other| **other != draft.intact))?;
        Some(PlantedPair {
            intact: draft.intact.clone(),
            faulty: faulty.clone(),
            small: draft.small.clone(),
        })
    })
}
