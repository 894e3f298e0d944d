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

pub use report::{Audit, digest_sentence};

use std::path::Path;

use futures_util::future::LocalBoxFuture;
use reenact_plan::Error;
use reenact_records::METHOD;

use self::folder::AuditedFolder;
use self::journal::Journal;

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
    let folder = &AuditedFolder::new(folder)?;
    let manifest = hashes::check(folder, expected)?;
    let record = plan::read(folder)?;
    let record = record.as_ref();
    let journal = Journal::read(folder, record)?;
    let plan = record.and_then(|record| plan::reopen(folder, record));
    let shard = record.and_then(|record| record.shard);
    let method = record.map_or(METHOD, |record| record.study.method);
    // If another method scored the run, today's code would ask other questions and give other
    // scores.
    let trials = match plan.as_ref().filter(|_| method == METHOD) {
        Some(plan) => Some(trials::check(folder, plan, shard, &journal).await?),
        None => None,
    };
    let (trials, gaps) = trials.unzip();
    let calls = journal.finish()?;
    let derived = tables::check(folder, method, &journal, &manifest);
    let mut audit = Audit {
        format: FORMAT,
        experiment: record.map(|record| record.study.name.clone()),
        method,
        passed: folder.faults.count() == 0,
        complete: folder.is_whole(),
        digest: manifest.digest.map(|digest| digest.to_string()),
        matches_digest: expected.map(|expected| manifest.digest == Some(expected)),
        files: manifest.files,
        calls,
        trials,
        gaps: gaps.unwrap_or_default(),
        fault_count: folder.faults.count(),
        faults: folder.faults.listed(),
        cannot_prove: Vec::new(),
    };
    audit.cannot_prove = limits::list(&audit, folder, derived, shard, plan.as_ref(), &manifest);
    Ok(audit)
}
