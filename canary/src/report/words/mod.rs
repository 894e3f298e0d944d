//! Puts a verdict into words. `headline` states it, `steps` says what to do, and `failing` covers
//! models that do not answer.

mod failing;
mod headline;
mod steps;

use super::content::Report;
use crate::decision::result::{Reason, Verdict};

impl Report {
    /// Fills in the headline, the next steps and the days left, from the rest.
    #[must_use]
    pub fn worded(mut self) -> Self {
        // Waiting will not fix this, so it must not be reported as "too early".
        let is_down =
            (self.split.as_ref()).is_some_and(|split| split.turns.candidate.has_served_nobody());
        if is_down && self.verdict == Verdict::KeepGoing {
            self.reason = Reason::Held;
        }
        self.days_left = self.forecast().and_then(|forecast| forecast.days);
        self.headline = headline::headline(&self);
        self.next_steps = steps::steps(&self);
        self
    }
}
