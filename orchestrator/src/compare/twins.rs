//! The candidate's log, joined to the baseline's by id.

use std::{collections::HashMap, io::Write, path::Path};

use reenact_events::{Event, Log, Place};
use xxhash_rust::xxh3::Xxh3;

use crate::{
    Error,
    folder::{Folder, Readers},
};

/// In a run folder, the twins of its events, in the same order.
pub(crate) const CANDIDATE_EVENTS: &str = "candidate.jsonl";

/// The candidate's events by id.
pub(crate) struct Twins {
    pub log: Log,
    pub places: HashMap<String, Place>,
}

impl Twins {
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
pub(crate) struct Chosen {
    pub twins: Twins,
    /// In the sample's order.
    pub places: Vec<Place>,
    /// Of their lines, to tell if the log is rewritten before a run copies them.
    pub hash: u128,
}

impl Chosen {
    pub fn copy_to(&self, folder: &Folder) -> Result<(), Error> {
        let mut hash = Xxh3::new();
        folder.replace(CANDIDATE_EVENTS, Readers::Owner, |out| {
            for line in (self.places.iter()).map_while(|&place| self.twins.log.line(place).ok()) {
                hash.update(&line);
                out.write_all(&line)?;
                out.write_all(b"\n")?;
            }
            Ok(())
        })?;
        if hash.digest128() != self.hash {
            return Err(Error::bad_input(
                "the candidate's file changed after it was planned; run the same command again",
            ));
        }
        Ok(())
    }
}
