//! The scores that another tool gave both logs' answers, which become instruments.

use std::collections::BTreeMap;

use reenact_events::Event;
use reenact_records::InstrumentSpec;

use crate::error::Error;

/// Each name adds a score to every row and a test to the verdict.
const MOST_NAMES: usize = 100;

/// One score that is read from the events.
#[derive(Debug)]
pub struct LoggedScore {
    /// Its key in an event's `scores`.
    pub key: String,
    /// Its name in the results, which differs only if another instrument has the key as its name.
    pub instrument: String,
}

#[derive(Default)]
struct Seen {
    is_in_log: [bool; 2],
    is_out_of_range: bool,
}

/// What the pairs so far show of each score.
#[derive(Default)]
pub struct ScoreSurvey(BTreeMap<String, Seen>);

impl ScoreSurvey {
    pub fn add(&mut self, events: [&Event; 2]) -> Result<(), Error> {
        for (side, event) in events.into_iter().enumerate() {
            for (key, value) in &event.scores {
                let seen = self.0.entry(key.clone()).or_default();
                seen.is_in_log[side] = true;
                seen.is_out_of_range |= !(0.0..=1.0).contains(value);
            }
        }
        if self.0.len() > MOST_NAMES {
            return Err(Error::bad_input(format!(
                "the events' `scores` have over {MOST_NAMES} names; keep those that you want compared"
            )));
        }
        Ok(())
    }

    /// The scores that can be compared, and notes for the report. `taken` are the names of the
    /// judges and scorers.
    pub fn finish(self, taken: &[&str]) -> (Vec<LoggedScore>, Vec<String>) {
        let (mut scores, mut notes) = (Vec::<LoggedScore>::new(), Vec::new());
        for (key, seen) in &self.0 {
            if seen.is_in_log != [true; 2] {
                notes.push(format!(
                    "The logged score `{key}` is left out, since only one log has it."
                ));
            } else if seen.is_out_of_range {
                notes.push(format!(
                    "The logged score `{key}` is left out, since it does not lie from 0 to 1."
                ));
            } else {
                let mut instrument = key.clone();
                while taken.contains(&&*instrument)
                    || InstrumentSpec::built_in(&instrument).is_some()
                    || (instrument != *key && self.0.contains_key(&instrument))
                    || scores.iter().any(|score| score.instrument == instrument)
                {
                    instrument.insert_str(0, "logged_");
                }
                let key = key.clone();
                scores.push(LoggedScore { key, instrument });
            }
        }
        if !scores.is_empty() {
            let names = scores.iter().map(|score| format!("`{}`", score.instrument));
            notes.push(format!(
                "These scores were read from the logs, and a higher one is taken as better: {}.",
                Vec::from_iter(names).join(", ")
            ));
        }
        (scores, notes)
    }
}
