//! A run's summary, made again from its plan and its rows.

use std::fs::File;
use std::path::Path;

use reenact_analysis::{Ending, RunFacts, Summary, Tally};
use reenact_plan::{CANNOT_WRITE, Error};
use reenact_runfolder::{
    JOURNAL, Ledger, Record, SUMMARY, StoredRun, TRIALS, is_altered, read_summary, scan,
    stored_unconfirmed,
};
use serde_json::json;

use crate::audit::figures;
use crate::labels::marks::marked;

const KILLED: &str = "it was killed, or is still running";

/// The summary that follows from `plan.json`, `trials.jsonl` and `labels.jsonl`. How the run ended
/// and what it cost are the stored summary's. A run that has none is incomplete, and its cost is
/// its journal's.
pub fn summary(folder: &Path) -> Result<Summary, Error> {
    let run = StoredRun::open(folder)?;
    let facts = match stored_summary(folder)? {
        Some(stored) => facts_of(&stored),
        None => facts_of_killed(folder, &run)?,
    };
    summarize(folder, &run, &facts)
}

/// Like [`summary`], for people to read: if the stored summary's figures differ, or it does not
/// match its hash, it says so.
pub fn checked_summary(folder: &Path) -> Result<Summary, Error> {
    let run = StoredRun::open(folder)?;
    if let Some(stored) = stored_summary(folder)? {
        let mut rebuilt = summarize(folder, &run, &facts_of(&stored))?;
        // As JSON, since that is what the stored one has been through.
        let [ours, theirs] =
            figures::of_summaries([json!(stored), json!(rebuilt)], run.plan.study.method);
        // The ending and the cost were taken from the stored one, so only its hash vouches for them.
        if ours == theirs && !is_altered(folder, SUMMARY) {
            return Ok(rebuilt);
        }
        // A run that goes on removes its summary, so only a full disk parts one from its rows.
        if stored.complete || !has_filled_disk(&stored.ending) {
            rebuilt.mark_as_differing();
            return Ok(rebuilt);
        }
    }
    summarize(folder, &run, &facts_of_killed(folder, &run)?)
}

/// Whether a run stopped because it could not write, so that its files may break off anywhere.
pub fn has_filled_disk(ending: &Ending) -> bool {
    matches!(ending, Ending::Stopped(reason) if reason.starts_with(CANNOT_WRITE))
}

fn stored_summary(folder: &Path) -> Result<Option<Summary>, Error> {
    let is_there = folder.join(SUMMARY).exists();
    is_there.then(|| read_summary(folder)).transpose()
}

fn summarize(folder: &Path, run: &StoredRun, facts: &RunFacts) -> Result<Summary, Error> {
    let mut tally = Tally::new(&run.plan.study);
    // A kill can come before the file of rows is made.
    if facts.ending == Ending::Complete || folder.join(TRIALS).exists() {
        run.each_events_rows(|rows| {
            tally.add_event(&rows);
            Ok(())
        })?;
    }
    tally.set_marks(marked(folder, run)?);
    let mut summary = tally.summarize(facts);
    if let Some(shard) = run.plan.shard {
        summary = summary.of_shard(&shard.to_string());
    }
    Ok(summary)
}

fn facts_of(stored: &Summary) -> RunFacts {
    RunFacts {
        ending: stored.ending.clone(),
        calls: stored.calls,
        spent_usd: stored.spent_usd,
        unconfirmed_usd: stored.unconfirmed_usd,
        prompt_cache_saving_usd: stored.prompt_cache_saving_usd,
    }
}

fn facts_of_killed(folder: &Path, run: &StoredRun) -> Result<RunFacts, Error> {
    let (path, mut ledger) = (folder.join(JOURNAL), Ledger::new(run.plan.prices()));
    let count = |record: Record, _| {
        ledger.add_record(&record);
        Ok(())
    };
    File::open(&path)
        .and_then(|file| scan(&file, count))
        .map_err(|error| Error::bad_input(format!("cannot read {}: {error}", path.display())))?;
    Ok(ledger.facts(
        Ending::Stopped(KILLED.to_owned()),
        stored_unconfirmed(folder).ok(),
    ))
}
