//! Verifies a run from its folder alone. Nothing here writes, sends, or starts a program.
//!
//! There is no second scorer. `hashes` checks the seal, `plan` plans the run again from what the
//! folder keeps, and `trials` puts it through the run's own code while `journal` answers the calls.
//! `tables` makes the summaries again. Each tells `faults` what differs from what is stored.

mod faults;
pub(crate) mod figures;
mod gaps;
mod hashes;
mod journal;
mod limits;
mod lines;
mod plan;
mod report;
mod tables;
mod trials;

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use reenact_analysis::{Ending, Summary};
use reenact_plan::Error;
use reenact_records::METHOD;
use reenact_runfolder::{JOURNAL, MANIFEST, PLAN, SUMMARY, read_summary};

use self::faults::Faults;
use self::journal::Journal;
use self::report::Audit;
use self::tables::Derived;
use self::trials::Completeness;
use crate::rebuild::has_filled_disk;

/// The version of the report's format.
const FORMAT: u32 = 1;

/// Audits the run in `folder`, and checks it against a published `digest` if there is one.
pub async fn audit(folder: &Path, digest: Option<&str>) -> Result<Audit, Error> {
    let expected = digest.map(hashes::read_digest).transpose()?;
    refuse_other_folders(folder)?;
    let faults = Faults::default();
    let seal = hashes::check(folder, expected, &faults)?;
    let summary = read_summary(folder).ok();
    let reach = reach(folder, summary.as_ref());
    let record = plan::read(folder, &faults)?;
    let journal = Journal::read(folder, record.as_ref(), reach, &faults)?;
    let plan = (record.as_ref()).and_then(|record| plan::reopen(folder, record, reach, &faults));
    let shard = record.as_ref().and_then(|record| record.shard);
    let method = record.as_ref().map_or(METHOD, |record| record.study.method);
    // Today's code would ask the judges other questions, and give the rows other scores.
    let trials = match plan.as_ref().filter(|_| method == METHOD) {
        Some(plan) => Some(trials::check(folder, plan, shard, &journal, reach, &faults).await?),
        None => None,
    };
    let (trials, gaps) = trials.unzip();
    let calls = journal.finish(reach)?;
    let derived = match reach {
        Completeness::Torn => Derived::Wholly,
        _ => tables::check(folder, summary.as_ref(), method, &journal, &seal, &faults),
    };
    let mut audit = Audit {
        format: FORMAT,
        experiment: record.as_ref().map(|record| record.study.name.clone()),
        method,
        passed: faults.count() == 0,
        complete: reach == Completeness::Whole,
        digest: seal.digest.map(|digest| digest.to_string()),
        matches_digest: expected.map(|expected| seal.digest == Some(expected)),
        files: seal.files,
        calls,
        trials,
        gaps: gaps.unwrap_or_default(),
        fault_count: faults.count(),
        faults: faults.listed(),
        cannot_prove: Vec::new(),
    };
    audit.cannot_prove = limits::list(
        &audit,
        reach,
        derived,
        record.as_ref(),
        plan.as_ref(),
        &seal,
    );
    Ok(audit)
}

fn refuse_other_folders(folder: &Path) -> Result<(), Error> {
    let name = folder.display();
    if !folder.join(PLAN).exists() && !folder.join(MANIFEST).exists() {
        return Err(Error::bad_input(format!(
            "{name} is not a run folder; name one that `reenact run` or `reenact compare` wrote"
        )));
    }
    match File::open(folder.join(JOURNAL)).map(|journal| journal.try_lock_shared()) {
        Ok(Err(TryLockError::WouldBlock)) => Err(Error::bad_input(format!(
            "a run is writing {name}; wait for it, or stop it"
        ))),
        _ => Ok(()),
    }
}

fn reach(folder: &Path, summary: Option<&Summary>) -> Completeness {
    match summary.map(|summary| &summary.ending) {
        _ if summary.is_some_and(|summary| summary.complete) => Completeness::Whole,
        Some(Ending::Complete | Ending::Shard) => Completeness::Whole,
        Some(Ending::Pilot) => Completeness::Pilot,
        Some(ending) if has_filled_disk(ending) => Completeness::Torn,
        Some(_) => Completeness::Stopped,
        // The summary is damaged, so it cannot say which rows there should be.
        None if folder.join(SUMMARY).exists() => Completeness::Stopped,
        None => Completeness::Torn,
    }
}

/// A file that is there and cannot be read says nothing against the run.
fn cannot_read(folder: &Path, name: &str, error: &io::Error) -> Error {
    Error::bad_input(format!(
        "cannot read {}: {error}; an audit needs every file of the run",
        folder.join(name).display()
    ))
}

/// `None` if it is missing.
fn open(folder: &Path, name: &str) -> Result<Option<File>, Error> {
    match File::open(folder.join(name)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        file => (file.map(Some)).map_err(|error| cannot_read(folder, name, &error)),
    }
}
