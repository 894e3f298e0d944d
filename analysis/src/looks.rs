//! Looks at the verdicts as events are added, and stops each variant whose verdict is settled.
//!
//! The looks are part of adding events, so whatever reads a run's rows finds the run's own stops.

use reenact_records::TrialRow;

use crate::summarize::before_verdicts;
use crate::summary::{Ending, RunFacts};
use crate::tally::Tally;
use crate::verdict::evidence::VerdictInputs;

impl Tally {
    /// Adds all the rows of one event, every arm and repeat, in any order. Add each event once, and
    /// in the sample's order if the study may stop early.
    pub fn add_event(&mut self, rows: &[TrialRow]) {
        self.add_rows(rows);
        let events = self.units.len() as u64;
        // After a gap, the events so far are those that were quick or cheap.
        let is_whole_prefix = rows.first().is_some_and(|row| row.position == events - 1);
        let design = self.study.stop_early.as_ref();
        if is_whole_prefix && design.is_some_and(|design| design.looks.contains(&events)) {
            self.look(events);
        }
    }

    /// Whether this arm is still to be run. The control is while any variant is.
    pub fn is_open(&self, arm: usize) -> bool {
        self.arms[arm].stopped_after.is_none()
    }

    fn look(&mut self, events: u64) {
        let has_trials_left = |at: usize| {
            let planned = self.study.arms[at]
                .events
                .saturating_mul(self.study.repeats.into());
            (1..planned).contains(&self.arms[at].totals.trials())
        };
        let open: Vec<usize> = (1..self.arms.len())
            .filter(|&at| self.may_stop(at) && self.is_open(at) && has_trials_left(at))
            .collect();
        self.last_look.clear();
        if open.is_empty() {
            return;
        }
        // Each open variant is measured as it would be reported if it stopped here.
        let mut tally = self.settled();
        (open.iter()).for_each(|&at| tally.arms[at].stopped_after = Some(events));
        let facts = RunFacts::without_calls(Ending::Complete);
        let (summary, instruments) = before_verdicts(&tally, &facts);
        let inputs = VerdictInputs {
            tally: &tally,
            instruments: &instruments,
            summary: &summary,
        };
        for at in open {
            let look = inputs.look(at);
            self.arms[at].stopped_after = look.settled.map(|_| events);
            self.last_look.push(look);
        }
        if !(1..self.arms.len()).any(|at| self.is_open(at)) {
            self.arms[0].stopped_after = Some(events);
        }
    }
}
