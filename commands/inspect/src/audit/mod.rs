//! Verifies a run from its folder alone. Nothing here writes, sends, or starts a program.
//!
//! `hashes` checks the files against the manifest, and `plan` plans the run again from what the
//! folder keeps. `trials` scores it with the run's own code while `journal` answers the calls.
//! `tables` makes the summaries again. Each tells `faults` what differs from what is stored, and
//! `report` lays out the result.

mod faults;
mod folder;
mod gaps;
mod hashes;
mod journal;
mod limits;
mod lines;
mod plan;
mod report;
mod tables;
mod trials;

pub use report::Audit;

use std::fs::{File, TryLockError};
use std::path::Path;

use futures_util::future::LocalBoxFuture;
use reenact_analysis::{Ending, Summary};
use reenact_plan::Error;
use reenact_records::METHOD;
use reenact_runfolder::{JOURNAL, MANIFEST, PLAN, SUMMARY, read_summary};

use self::faults::Faults;
use self::folder::Completeness;
use self::journal::Journal;
use self::tables::Derived;
use crate::rebuild::has_filled_disk;

/// The version of the report's format.
const FORMAT: u32 = 1;

/// Audits the run in `folder`, and checks it against a published `digest` if there is one.
pub fn audit<'a>(
    folder: &'a Path,
    digest: Option<&'a str>,
) -> LocalBoxFuture<'a, Result<Audit, Error>> {
    Box::pin(check_all(folder, digest))
}

async fn check_all(folder: &Path, digest: Option<&str>) -> Result<Audit, Error> {
    let expected = digest.map(hashes::read_digest).transpose()?;
    refuse_other_folders(folder)?;
    let faults = Faults::default();
    let manifest = hashes::check(folder, expected, &faults)?;
    let summary = read_summary(folder).ok();
    let completeness = completeness(folder, summary.as_ref());
    let record = plan::read(folder, &faults)?;
    let journal = Journal::read(folder, record.as_ref(), completeness, &faults)?;
    let plan =
        (record.as_ref()).and_then(|record| plan::reopen(folder, record, completeness, &faults));
    let shard = record.as_ref().and_then(|record| record.shard);
    let method = record.as_ref().map_or(METHOD, |record| record.study.method);
    // If another method scored the run, today's code would ask other questions and give other
    // scores.
    let trials = match plan.as_ref().filter(|_| method == METHOD) {
        Some(plan) => {
            Some(trials::check(folder, plan, shard, &journal, completeness, &faults).await?)
        }
        None => None,
    };
    let (trials, gaps) = trials.unzip();
    let calls = journal.finish(completeness)?;
    let derived = match completeness {
        Completeness::Truncated => Derived::Everything,
        _ => tables::check(
            folder,
            summary.as_ref(),
            method,
            &journal,
            &manifest,
            &faults,
        ),
    };
    let mut audit = Audit {
        format: FORMAT,
        experiment: record.as_ref().map(|record| record.study.name.clone()),
        method,
        passed: faults.count() == 0,
        complete: completeness == Completeness::Whole,
        digest: manifest.digest.map(|digest| digest.to_string()),
        matches_digest: expected.map(|expected| manifest.digest == Some(expected)),
        files: manifest.files,
        calls,
        trials,
        gaps: gaps.unwrap_or_default(),
        fault_count: faults.count(),
        faults: faults.listed(),
        cannot_prove: Vec::new(),
    };
    audit.cannot_prove = limits::list(
        &audit,
        completeness,
        derived,
        record.as_ref(),
        plan.as_ref(),
        &manifest,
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

fn completeness(folder: &Path, summary: Option<&Summary>) -> Completeness {
    match summary.map(|summary| &summary.ending) {
        _ if summary.is_some_and(|summary| summary.complete) => Completeness::Whole,
        Some(Ending::Complete | Ending::Shard) => Completeness::Whole,
        Some(Ending::Pilot) => Completeness::Pilot,
        Some(ending) if has_filled_disk(ending) => Completeness::Truncated,
        Some(_) => Completeness::Stopped,
        // The summary is damaged, so it cannot say which rows there should be.
        None if folder.join(SUMMARY).exists() => Completeness::Stopped,
        None => Completeness::Truncated,
    }
}
