//! A run's summary, made again from its plan and its rows.

use std::fs::File;
use std::io;
use std::path::Path;

use reenact_analysis::{Ending, RunFacts, Summary, Tally};
use reenact_plan::{CANNOT_WRITE, Error};
use reenact_runfolder::{
    JOURNAL, JournalIndex, Ledger, SUMMARY, StoredRun, TRIALS, is_altered, is_intact, read_summary,
    stored_unconfirmed,
};
use serde_json::json;

use crate::figures;
use crate::labels::pair::marked_arms;

const KILLED: &str = "it was killed, or is still running";

/// The summary that follows from `plan.json`, `trials.jsonl` and `labels.jsonl`. The ending and the
/// cost are taken from the stored summary. A run without one is incomplete, and its cost is taken
/// from its journal.
pub fn summary(folder: &Path) -> Result<Summary, Error> {
    let run = StoredRun::open(folder)?;
    let facts = match stored_summary(folder)? {
        Some(stored) => facts_of(&stored),
        None => facts_of_killed(folder, &run)?,
    };
    summarize(folder, &run, &facts)
}

/// Rebuilds a run's summary for people to read. The result says so if the stored summary has other
/// figures or does not match its hash.
pub fn checked_summary(folder: &Path) -> Result<Summary, Error> {
    let run = StoredRun::open(folder)?;
    if let Some(stored) = stored_summary(folder)? {
        let mut rebuilt = summarize(folder, &run, &facts_of(&stored))?;
        // They are compared as JSON, since the stored one has been written as JSON and read back.
        let [ours, theirs] =
            figures::of_summaries([json!(stored), json!(rebuilt)], run.plan.study.method);
        // The ending and the cost were copied from the stored summary, so only its hash can check
        // them.
        if ours == theirs && !is_altered(folder, SUMMARY) {
            return Ok(rebuilt);
        }
        // A resumed run removes its summary, so only a full disk can leave one that does not match
        // the rows.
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
    if matches!(facts.ending, Ending::Complete | Ending::Decided) || folder.join(TRIALS).exists() {
        run.each_events_rows(|rows| {
            tally.add_event(&rows);
            Ok(())
        })?;
    }
    tally.set_marks(marked_arms(folder, run)?);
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
        batched: stored.saved.is_some_and(|saved| saved.batched),
    }
}

fn facts_of_killed(folder: &Path, run: &StoredRun) -> Result<RunFacts, Error> {
    let (path, mut ledger) = (folder.join(JOURNAL), Ledger::new(run.plan.prices()));

    File::open(&path)
        .and_then(|file| add_to_ledger(file, &mut ledger))
        .map_err(|error| Error::bad_input(format!("cannot read {}: {error}", path.display())))?;
    Ok(ledger.facts(
        Ending::Stopped(KILLED.to_owned()),
        stored_unconfirmed(folder).ok(),
    ))
}

/// Adds each intact line of a journal to the ledger, and says whether all its lines were intact.
pub fn add_to_ledger(journal: File, ledger: &mut Ledger) -> io::Result<bool> {
    let mut are_intact = true;
    JournalIndex::<()>::open(journal, |line, _| {
        match &line.record {
            Some(record) if is_intact(line.bytes) => ledger.add_record(record),
            _ => are_intact = false,
        }
        None
    })?;
    Ok(are_intact)
}
