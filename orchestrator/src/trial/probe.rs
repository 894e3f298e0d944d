//! Planted pairs: an answer beside one that is known to be worse, to see if a judge can tell.

use reenact_events::{Event, seeded};
use reenact_judges::{FactSet, plant_errors};
use reenact_wire::Text;

use crate::plan::Recipe;

#[derive(Debug)]
pub struct PlantedPair {
    pub intact: Text,
    pub faulty: Text,
}

/// An event's best answer beside a copy with its facts corrupted, if it has facts.
pub struct Draft {
    intact: Text,
    corrupted: Option<Text>,
}

impl Draft {
    pub fn of(recipe: &Recipe, event: &Event) -> Self {
        let corrected = event.expected.as_deref().filter(|_| event.is_flagged());
        let intact = corrected.map_or_else(|| event.answer(), Text::from);
        let facts = FactSet::by_rules(&recipe.reader, &intact, &recipe.question(event));
        let corrupted = plant_errors(
            &recipe.reader,
            &intact,
            &facts,
            seeded(recipe.seed, &[&event.id, "probe"]),
        );
        Self {
            intact,
            corrupted: corrupted.map(Text::from),
        }
    }
}

/// A pair for each draft. One with nothing to corrupt meets the next event's different answer.
pub fn planted_pairs(drafts: &[Draft]) -> impl Iterator<Item = Option<PlantedPair>> {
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
        })
    })
}
