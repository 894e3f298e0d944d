//! The events of an unfinished run that have no rows, and whether they should have.
//!
//! A kill only cuts off the end of a file. A stop also skips the events that it caught between calls.

use std::path::Path;

use reenact_plan::{EVENTS, Error};
use reenact_runfolder::{SUMMARY, TRIALS};

use super::faults::{Fault, Faults};
use super::lines::{Line, Lines};
use super::trials::Completeness;

pub struct Gaps<'a> {
    events: Lines<'a>,
    faults: &'a Faults,
    reach: Completeness,
    is_killed: bool,
    /// The events with no rows that come before one with rows.
    pub ids: Vec<String>,
}

/// What the journal has of an event's calls.
#[derive(Clone, Copy, PartialEq)]
pub enum Replies {
    /// It makes no call, so no stop can catch it.
    NotNeeded,
    All,
    Lacking,
}

impl<'a> Gaps<'a> {
    pub fn open(folder: &'a Path, reach: Completeness, faults: &'a Faults) -> Result<Self, Error> {
        Ok(Self {
            events: Lines::open(folder, EVENTS, reach, faults)?,
            faults,
            reach,
            is_killed: !folder.join(SUMMARY).exists(),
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
        // Facts and rows break off apart.
        if next.is_none() && self.reach == Completeness::Torn {
            return Ok(());
        }
        let is_earlier = |line: &Line| line.number <= position as u64;
        while self.events.next_if(is_earlier)?.is_some() {}
        let id = self.events.peek().and_then(|it| it.value()["id"].as_str());
        let Some(id) = id else {
            return Ok(());
        };
        let has_facts = facts.next_if(|it| it.value()["event"] == id)?.is_some();
        let why = match replies {
            _ if has_facts => Some("its facts were written"),
            Replies::NotNeeded => Some("it makes no call that a stop could cut off"),
            // A resumed run can be stopped while it reads its journal, and then writes a summary.
            Replies::All if self.is_killed => Some("the journal answers all its calls"),
            _ => None,
        };
        if let Some(why) = why {
            let place = Fault {
                line: next,
                event: Some(id.to_owned()),
                ..Fault::of(TRIALS)
            };
            (self.faults).add(place, format!("its rows are missing, though {why}"));
        }
        self.ids.extend(next.map(|_| id.to_owned()));
        Ok(())
    }
}
