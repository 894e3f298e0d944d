//! Flags and recall by model, counted over the whole log while the sample is drawn.

use std::collections::{BTreeMap, BTreeSet};

use reenact_events::Event;
use reenact_judges::FactSet;
use reenact_records::{LoggedGroup, LoggedGroups, LoggedRecall};

use crate::resolve::model::Model;
use crate::sample::conversation_hash;
use crate::trial_plan::TrialPlan;

/// Counts by the model's name in the log.
#[derive(Debug, Default)]
pub struct ModelCounts(BTreeMap<String, Counts>);

#[derive(Debug, Default)]
struct Counts {
    events: u64,
    /// Whether any event says that it was not flagged.
    has_approvals: bool,
    /// Each conversation's worst rating, by its hash. Flagged beats approved, which beats unrated.
    ratings: BTreeMap<u64, Option<bool>>,
    /// Each answer's recall of `expected`, with its conversation's hash.
    recalls: Vec<(u64, f64)>,
}

impl ModelCounts {
    /// Counts nothing unless a factor swaps the model.
    pub fn add(&mut self, plan: &TrialPlan, event: &Event) {
        let is_wanted = plan
            .full_combination()
            .is_some_and(|arm| arm.model.is_some());
        let Some(model) = event.model.as_ref().filter(|_| is_wanted) else {
            return;
        };
        let counts = self.0.entry(model.clone()).or_default();
        counts.events += 1;
        counts.has_approvals |= event.corrected == Some(false);
        let rating = counts.ratings.entry(conversation_hash(event)).or_default();
        *rating = event.corrected.max(*rating);
        counts.recalls.extend(recall(plan, event));
    }

    /// The events of the `baseline` models and of the `candidate`, if the log has both.
    pub fn groups(&self, baseline: &BTreeSet<String>, candidate: &Model) -> Option<LoggedGroups> {
        let is_candidate = |name: &str| name == candidate.name || name == candidate.id;
        Some(LoggedGroups {
            baseline: self.group(|name| baseline.contains(name) && !is_candidate(name))?,
            candidate: self.group(is_candidate)?,
        })
    }

    /// In a log that marks only its flagged answers, the unmarked ones count as approved.
    fn marks_only_flags(&self) -> bool {
        let mut ratings = self.0.values().flat_map(|counts| counts.ratings.values());
        self.0.values().all(|counts| !counts.has_approvals) && ratings.any(Option::is_some)
    }

    fn group(&self, belongs: impl Fn(&str) -> bool) -> Option<LoggedGroup> {
        let members = || self.0.iter().filter(|(name, _)| belongs(name));
        members().next()?;
        let mut ratings: BTreeMap<u64, Option<bool>> = BTreeMap::new();
        for (&conversation, &own) in members().flat_map(|(_, counts)| &counts.ratings) {
            let rating = ratings.entry(conversation).or_default();
            *rating = own.max(*rating);
        }
        let blank = self.marks_only_flags().then_some(false);
        let rated = || ratings.values().filter_map(|rating| rating.or(blank));
        let mut recalls: Vec<_> = members().flat_map(|(_, counts)| &counts.recalls).collect();
        recalls.sort_by_key(|(conversation, _)| conversation);
        let means = recalls
            .chunk_by(|a, b| a.0 == b.0)
            .map(|turns| turns.iter().map(|(_, recall)| recall).sum::<f64>() / turns.len() as f64);
        let mut group = LoggedGroup::default();
        group.models = members().map(|(name, _)| name.clone()).collect();
        group.events = members().map(|(_, counts)| counts.events).sum();
        group.rated = rated().count() as u64;
        group.flagged = rated().filter(|&is_flagged| is_flagged).count() as u64;
        group.recall = LoggedRecall::of(&means.collect::<Vec<_>>());
        Some(group)
    }
}

/// Facts are read by the built-in rules, since planning calls no model.
fn recall(plan: &TrialPlan, event: &Event) -> Option<(u64, f64)> {
    let expected = event.expected.as_ref().filter(|_| !event.ends_in_call())?;
    let reader = &plan.reader;
    let facts = FactSet::by_rules(reader, expected.first(), &plan.question(event));
    let share = facts.share_stated_in(&reader.read(&event.answer()))?;
    Some((conversation_hash(event), share))
}
