//! The candidate's log, joined to the baseline's by id.

use std::collections::HashMap;
use std::path::Path;

use reenact_events::{Event, Log, Place};

use crate::error::Error;

/// In a run folder, the twins of its events, in the same order.
pub const CANDIDATE_EVENTS: &str = "candidate.jsonl";

/// The candidate's events by id.
pub struct CandidateLog {
    pub log: Log,
    pub places: HashMap<String, Place>,
}

impl CandidateLog {
    /// Those of a run folder.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        Self::index(Log::open(&folder.join(CANDIDATE_EVENTS))?)
    }

    pub fn index(log: Log) -> Result<Self, Error> {
        let places = log
            .scan()
            .map(|it| it.map(|(place, event)| (event.id, place)));
        Ok(Self {
            places: places.collect::<Result<_, _>>()?,
            log,
        })
    }

    pub fn get(&self, id: &str) -> Result<Option<Event>, Error> {
        let twin = self.places.get(id).map(|&place| self.log.read(place));
        Ok(twin.transpose()?)
    }
}

/// The twins that a plan compares.
pub struct Chosen {
    pub twins: CandidateLog,
    /// In the sample's order.
    pub places: Vec<Place>,
    /// Of their lines, to tell if the log is rewritten before a run copies them.
    pub hash: u128,
}

impl Chosen {}
