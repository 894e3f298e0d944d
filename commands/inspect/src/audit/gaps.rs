//! Finds the events of an unfinished run that have no rows, and checks whether they should have.
//!
//! A killed run only loses the end of a file. A run that stopped cleanly also skips the events that
//! were between two calls.

use reenact_plan::{EVENTS, Error};
use reenact_runfolder::{SUMMARY, TRIALS};

use super::faults::Fault;
use super::folder::AuditedFolder;
use super::lines::{Line, Lines};

pub struct Gaps<'a> {
    events: Lines<'a>,
    folder: &'a AuditedFolder<'a>,
    /// The events with no rows that come before one with rows.
    pub ids: Vec<String>,
}

/// Which of an event's calls the journal answers.
#[derive(Clone, Copy, PartialEq)]
pub enum Replies {
    /// The event makes no call, so a stop cannot interrupt it.
    NotNeeded,
    All,
    Lacking,
}

impl<'a> Gaps<'a> {
    pub fn open(folder: &'a AuditedFolder<'a>) -> Result<Self, Error> {
        Ok(Self {
            events: Lines::open(folder, EVENTS)?,
            folder,
            ids: Vec::new(),
        })
    }

    /// Accounts for an event with no rows. `next` is the line of the next row, if there is one.
    pub fn add(
        &mut self,
        position: usize,
        next: Option<u64>,
        replies: Replies,
        facts: &mut Lines,
    ) -> Result<(), Error> {
        // The files of facts and of rows may be cut off at different events.
        if next.is_none() && self.folder.is_truncated() {
            return Ok(());
        }
        let is_earlier = |line: &Line| line.number <= position as u64;
        while self.events.next_if(is_earlier)?.is_some() {}
        let id = self
            .events
            .peek()
            .and_then(|line| line.value()["id"].as_str());
        let Some(id) = id else {
            return Ok(());
        };
        let has_facts = facts.next_if(|line| line.value()["event"] == id)?.is_some();
        let why = match replies {
            _ if has_facts => Some("its facts were written"),
            Replies::NotNeeded => Some("it makes no call that a stop could cut off"),
            // A resumed run can be stopped while it reads its journal, and then writes a summary.
            Replies::All if !self.folder.path.join(SUMMARY).exists() => {
                Some("the journal answers all its calls")
            }
            _ => None,
        };
        if let Some(why) = why {
            let place = Fault {
                line: next,
                event: Some(id.to_owned()),
                ..Fault::of(TRIALS)
            };
            self.folder
                .fault(place, format!("its rows are missing, though {why}"));
        }
        self.ids.extend(next.map(|_| id.to_owned()));
        Ok(())
    }
}
