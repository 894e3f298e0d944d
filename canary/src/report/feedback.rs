//! What users said of each turn.

use std::collections::HashMap;

use crate::folder::rows::Flag;
use crate::id::EventId;

/// The last feedback on each turn that has any.
#[derive(Debug, Default)]
pub struct LatestFeedback(HashMap<EventId, bool>);

impl LatestFeedback {
    pub fn add(&mut self, flag: &Flag) {
        self.0.insert(flag.id, flag.corrected);
    }

    pub fn count(&self) -> u64 {
        self.0.len() as u64
    }

    pub fn has(&self, id: &EventId) -> bool {
        self.0.contains_key(id)
    }

    pub fn flagged(&self) -> impl Iterator<Item = &EventId> {
        (self.0.iter()).filter_map(|(id, &corrected)| corrected.then_some(id))
    }

    /// Satisfied users mostly say nothing, so no feedback means not flagged. But if no feedback has
    /// ever come, it may not be connected, and the answer is unknown.
    pub fn corrected(&self, id: &EventId) -> Option<bool> {
        (!self.0.is_empty()).then(|| self.0.get(id) == Some(&true))
    }
}
