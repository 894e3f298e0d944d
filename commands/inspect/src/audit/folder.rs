//! The folder under audit: its files, how complete they should be, and the faults found so far.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use reenact_analysis::{Ending, Summary};
use reenact_plan::Error;
use reenact_runfolder::{JOURNAL, MANIFEST, PLAN, SUMMARY, read_summary};

use super::faults::{Fault, Faults};
use crate::rebuild::has_filled_disk;

/// Which rows a folder should have.
#[derive(Clone, Copy, PartialEq)]
pub enum Completeness {
    Whole,
    /// The control's rows for the pilot's events.
    Pilot,
    /// All the rows of some events.
    Stopped,
    /// The run was killed or its disk filled, so its files may be cut off anywhere.
    Truncated,
}

pub struct AuditedFolder<'a> {
    pub path: &'a Path,
    /// The stored summary, if it can be read.
    pub summary: Option<Summary>,
    pub completeness: Completeness,
    pub faults: Faults,
}

impl<'a> AuditedFolder<'a> {
    /// Fails if the path is not a run folder, or a run is still writing to it.
    pub fn new(path: &'a Path) -> Result<Self, Error> {
        let name = path.display();
        if !path.join(PLAN).exists() && !path.join(MANIFEST).exists() {
            return Err(Error::bad_input(format!(
                "{name} is not a run folder; name one that `reenact run` or `reenact compare` wrote"
            )));
        }
        let lock = File::open(path.join(JOURNAL)).map(|journal| journal.try_lock_shared());
        if let Ok(Err(TryLockError::WouldBlock)) = lock {
            return Err(Error::bad_input(format!(
                "a run is writing {name}; wait for it, or stop it"
            )));
        }
        let summary = read_summary(path).ok();
        let completeness = match summary
            .as_ref()
            .map(|summary| (summary.complete, &summary.ending))
        {
            Some((true, _) | (_, Ending::Complete | Ending::Decided | Ending::Shard)) => {
                Completeness::Whole
            }
            Some((_, Ending::Pilot)) => Completeness::Pilot,
            Some((_, ending)) if has_filled_disk(ending) => Completeness::Truncated,
            Some(_) => Completeness::Stopped,
            // The summary is damaged, so it cannot say which rows there should be.
            None if path.join(SUMMARY).exists() => Completeness::Stopped,
            None => Completeness::Truncated,
        };
        Ok(Self {
            path,
            summary,
            completeness,
            faults: Faults::default(),
        })
    }

    pub fn fault(&self, place: Fault, problem: impl Into<String>) {
        self.faults.add(place, problem);
    }

    pub fn is_whole(&self) -> bool {
        self.completeness == Completeness::Whole
    }

    pub fn is_truncated(&self) -> bool {
        self.completeness == Completeness::Truncated
    }

    /// Opens a file of the run, or gives `None` if it is missing.
    pub fn open(&self, name: &str) -> Result<Option<File>, Error> {
        match File::open(self.path.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            file => file.map(Some).map_err(self.cannot_read(name)),
        }
    }

    /// A file that exists but cannot be read is an error, and not a fault of the run.
    pub fn cannot_read(&self, name: &str) -> impl Fn(io::Error) -> Error {
        move |error| {
            let path = self.path.join(name);
            Error::bad_input(format!(
                "cannot read {}: {error}; an audit needs every file of the run",
                path.display()
            ))
        }
    }
}
