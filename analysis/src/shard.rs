//! Removes the findings from a shard's summary, since a part of the events cannot decide them.

use reenact_document::counted;

use crate::summary::{Arm, Ending, Summary};

impl Summary {
    /// Keeps only what the shard ran and spent. A failed pilot applies to the whole study, and is
    /// kept.
    #[must_use]
    #[doc(hidden)]
    pub fn of_shard(mut self, shard: &str) -> Self {
        let trials = counted(self.arms.iter().map(Arm::trials).sum(), "trial");
        let progress = match &self.ending {
            Ending::Pilot => return self,
            Ending::Stopped(reason) => format!(
                "is incomplete: it stopped after {trials} ({})",
                reason.trim_end_matches('.')
            ),
            Ending::Complete | Ending::Decided | Ending::Shard => {
                self.ending = Ending::Shard;
                format!("has run its share, {trials}")
            }
        };
        for arm in &mut self.arms {
            arm.metrics.clear();
            arm.facts.clear();
            arm.control_facts.clear();
            (arm.verdict, arm.basis, arm.decided_by, arm.reason) = Default::default();
            (arm.paired, arm.grades, arm.graded_by) = Default::default();
            (arm.stages, arm.actions, arm.flagged) = Default::default();
        }
        Self {
            headline: format!(
                "Shard {shard} {progress}. A shard has no findings; `reenact merge` gives the study's."
            ),
            complete: false,
            valid: true,
            checks: Vec::new(),
            instruments: Vec::new(),
            ranking: Vec::new(),
            sweeps: Vec::new(),
            attribution: None,
            logged_change: None,
            noise: Default::default(),
            slices: Vec::new(),
            gates: Vec::new(),
            retrieval: None,
            notes: Vec::new(),
            ..self
        }
    }
}
