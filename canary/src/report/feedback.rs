//! What users said of each turn.

use std::collections::HashMap;

use crate::folder::rows::Flag;
use crate::id::EventId;

/// The last feedback on each turn that has any.
#[derive(Debug, Default)]
pub struct LatestFeedback(HashMap<EventId, bool>);

impl LatestFeedback {
    /// Takes flags in the order that they came.
    pub fn add(&mut self, flag: &Flag) {
        self.0.insert(flag.id, flag.corrected);
    }

    /// How many turns have feedback.
    pub fn count(&self) -> u64 {
        self.0.len() as u64
    }

    /// Whether a turn has any.
    pub fn has(&self, id: &EventId) -> bool {
        self.0.contains_key(id)
    }

    /// The turns that stand flagged.
    pub fn flagged(&self) -> impl Iterator<Item = &EventId> {
        (self.0.iter()).filter_map(|(id, &corrected)| corrected.then_some(id))
    }

    /// Most users who are content say nothing, so silence is a no. But where no feedback has ever
    /// come it may not be wired, and nothing is known.
    pub fn corrected(&self, id: &EventId) -> Option<bool> {
        (!self.0.is_empty()).then(|| self.0.get(id) == Some(&true))
    }
}
