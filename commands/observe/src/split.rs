//! A canary's log, in which chance chose the model of some events.

use reenact_document::counted;
use reenact_events::label::{ARM, CANDIDATE, INCUMBENT, MIXED_MODELS, SERVED_MODEL, SUBSTITUTED};
use reenact_events::telemetry::Record;

use crate::gather::Gathered;
use crate::observe::Observer;

/// The labels of a turn that its arm's model did not answer alone.
const NOT_ITS_OWN: [&str; 2] = [SUBSTITUTED, MIXED_MODELS];

/// The record as a split compares it, if chance chose the model that answered.
pub fn drawn(record: &Record) -> Option<Record> {
    let label = |name: &str| record.labels.get(name).map(String::as_str);
    let is_drawn = matches!(label(ARM), Some(INCUMBENT | CANDIDATE))
        && NOT_ITS_OWN.iter().all(|name| label(name) != Some("true"));
    let mut record = is_drawn.then(|| record.clone())?;
    // Within a split this only repeats the model.
    record.labels.remove(SERVED_MODEL);
    Some(record)
}

/// Whether all its events are of the candidate's arm. The incumbent also serves some of those.
pub fn is_candidate(group: &Gathered) -> bool {
    let flags = group
        .labels
        .get(ARM)
        .and_then(|values| values.get(CANDIDATE));
    flags.is_some_and(|flags| flags.events() == group.flags.events())
}

impl Observer {
    /// The observer of the split's events alone, if they hold both arms and any group that was named.
    pub fn take_split(&mut self, notes: &mut Vec<String>) -> Option<Self> {
        let mut split = *self.split.take()?;
        split.join_dated(true);
        let has_arm = |arm| split.groups.iter().any(|group| is_candidate(group) == arm);
        let mut named = self
            .question
            .baseline
            .iter()
            .chain(&self.question.candidate);
        if !(has_arm(true) && has_arm(false) && named.all(|name| split.place(name).is_some())) {
            return None;
        }
        let events = |own: &Self| own.groups.iter().map(|it| it.flags.events()).sum::<u64>();
        let others = events(self).saturating_sub(events(&split));
        if others > 0 {
            notes.push(format!(
                "Only the canary's split is compared, so that like is set against like. Left out: {} from \
                 outside it, or that the arm's own model did not answer.",
                counted(others, "event")
            ));
        }
        split.flags_advice = self.flags_advice.take();
        Some(split)
    }

    /// Chance decides which model comes first, and the label of the arm only repeats the model. So
    /// that label puts the candidate last, and is not compared.
    pub fn order_by_arm(&mut self) -> Option<&'static str> {
        let labels = self.groups.iter().filter_map(|group| group.labels.get(ARM));
        let mut values = labels.flat_map(|values| values.keys());
        if self.label.is_some() || !values.all(|value| value == INCUMBENT || value == CANDIDATE) {
            return None;
        }
        self.groups.sort_by_key(is_candidate);
        let is_told =
            matches!(&self.groups[..], [old, .., new] if !is_candidate(old) && is_candidate(new));
        for group in &mut self.groups {
            group.labels.remove(ARM);
        }
        is_told.then_some("is the canary's incumbent")
    }
}
