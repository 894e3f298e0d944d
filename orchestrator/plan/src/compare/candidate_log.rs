//! The candidate's log, joined to the baseline's by id.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use reenact_events::{Event, Log, Place};
use reenact_providers::Price;

use super::logged_scores::LoggedScore;
use super::shapes::Shapes;
use crate::error::Error;

/// The file in a run folder that holds the candidate's events, in the order of the baseline's.
pub const CANDIDATE_EVENTS: &str = "candidate.jsonl";

/// The candidate's events by id.
pub struct CandidateLog {
    pub log: Log,
    pub places: HashMap<String, Place>,
}

impl CandidateLog {
    /// Opens the copy in a run folder.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        Self::index(Log::open(&folder.join(CANDIDATE_EVENTS))?)
    }

    pub fn index(log: Log) -> Result<Self, Error> {
        let places = log
            .scan()
            .map(|entry| entry.map(|(place, event)| (event.id, place)));
        Ok(Self {
            places: places.collect::<Result<_, _>>()?,
            log,
        })
    }

    pub fn get(&self, id: &str) -> Result<Option<Event>, Error> {
        let event = self.places.get(id).map(|&place| self.log.read(place));
        Ok(event.transpose()?)
    }
}

/// The candidate's events that match the sampled events.
pub struct CandidateSample {
    pub candidates: CandidateLog,
    /// Where they are in the log, in the sample's order.
    pub places: Vec<Place>,
    /// The hash of their lines, to detect a log that is rewritten before a run copies them.
    pub hash: u128,
}

/// What planning learnt about the two logs.
#[derive(Debug, Default)]
pub struct Logs {
    /// Every model that a compared event names, with its price if that is known.
    pub models: BTreeMap<String, Option<Price>>,
    /// Whether both logs hold answers. If not, only what they retrieved is scored.
    pub have_answers: bool,
    pub shapes: Shapes,
    pub scores: Vec<LoggedScore>,
}
