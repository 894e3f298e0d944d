//! Flags and recall by model, counted over the whole log while the sample is drawn.

use std::collections::{BTreeMap, BTreeSet};

use reenact_analysis::{LoggedGroup, LoggedGroups, LoggedRecall};
use reenact_events::{Event, seeded};
use reenact_judges::FactSet;

use crate::{
    plan::{Model, Recipe},
    trial::recall::share_stated,
};

/// By the model's name in the log.
#[derive(Debug, Default)]
pub struct Census(BTreeMap<String, Counts>);

#[derive(Debug, Default)]
struct Counts {
    events: u64,
    rated: u64,
    flagged: u64,
    /// Each conversation's hash, and an answer's recall of `expected`.
    recalls: Vec<(u64, f64)>,
}

impl Census {
    /// Counts nothing unless a factor swaps the model.
    pub fn add(&mut self, recipe: &Recipe, event: &Event) {
        let is_wanted = recipe
            .full_combination()
            .is_some_and(|it| it.model.is_some());
        let Some(model) = event.model.as_ref().filter(|_| is_wanted) else {
            return;
        };
        let counts = self.0.entry(model.clone()).or_default();
        counts.events += 1;
        counts.rated += u64::from(event.corrected.is_some());
        counts.flagged += u64::from(event.is_flagged());
        counts.recalls.extend(recall(recipe, event));
    }

    /// The events of the `baseline` models and of the `candidate`, if the log has both.
    pub fn groups(&self, baseline: &BTreeSet<String>, candidate: &Model) -> Option<LoggedGroups> {
        let is_candidate = |name: &str| name == candidate.name || name == candidate.id;
        let mut groups = [
            self.group(|name| baseline.contains(name) && !is_candidate(name))?,
            self.group(is_candidate)?,
        ];
        // A log that marks only its flagged answers says that the rest were not.
        let marks_only_flags = self.0.values().all(|it| it.rated == it.flagged);
        if marks_only_flags && self.0.values().any(|it| it.flagged > 0) {
            groups.iter_mut().for_each(|it| it.rated = it.events);
        }
        let [baseline, candidate] = groups;
        Some(LoggedGroups {
            baseline,
            candidate,
        })
    }

    fn group(&self, belongs: impl Fn(&str) -> bool) -> Option<LoggedGroup> {
        let members = || self.0.iter().filter(|(name, _)| belongs(name));
        members().next()?;
        let sum = |count: fn(&Counts) -> u64| members().map(|(_, counts)| count(counts)).sum();
        let mut recalls: Vec<_> = members().flat_map(|(_, it)| &it.recalls).collect();
        recalls.sort_by_key(|(conversation, _)| conversation);
        let means = recalls
            .chunk_by(|a, b| a.0 == b.0)
            .map(|turns| turns.iter().map(|(_, recall)| recall).sum::<f64>() / turns.len() as f64);
        Some(LoggedGroup {
            models: members().map(|(name, _)| name.clone()).collect(),
            events: sum(|counts| counts.events),
            rated: sum(|counts| counts.rated),
            flagged: sum(|counts| counts.flagged),
            recall: LoggedRecall::of(&means.collect::<Vec<_>>()),
        })
    }
}

/// By the built-in rules, since a plan calls no model.
fn recall(recipe: &Recipe, event: &Event) -> Option<(u64, f64)> {
    let (reader, expected) = (&recipe.reader, event.expected.as_ref()?);
    let facts = FactSet::by_rules(reader, expected, &recipe.question(event));
    let conversation = match &event.conversation {
        Some(conversation) => seeded(0, &[conversation]),
        None => seeded(1, &[&event.id]),
    };
    Some((conversation, share_stated(reader, &facts, &event.answer())?))
}
