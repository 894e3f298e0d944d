//! Checks the stored summaries against those that the rows, the marks and the journal give.

use std::fs;

use reenact_analysis::Ending;
use reenact_runfolder::{SUMMARIES, SUMMARY, render_summaries};
use serde_json::{Value, json};

use super::faults::{Fault, Faults, Strings};
use super::folder::AuditedFolder;
use super::hashes::ManifestCheck;
use super::journal::Journal;
use crate::figures::{self, Row};
use crate::rebuild;

const NOT_DERIVED: &str = "it does not follow from the rows and the journal";

/// How far the stored summaries could be derived again.
#[derive(Clone, Copy, PartialEq)]
pub enum Derived {
    Everything,
    /// Their sentences are not those that this Reenact writes.
    AllButSentences,
    /// Another method made them, so only their counts, means and effects could be derived.
    FiguresOnly,
}

/// `method` is the version of the method that scored the rows.
pub fn check(
    folder: &AuditedFolder,
    method: u32,
    journal: &Journal,
    manifest: &ManifestCheck,
) -> Derived {
    if folder.is_truncated() {
        return Derived::Everything;
    }
    let faults = &folder.faults;
    let is_sound = |name: &&str| !manifest.broken.contains(name);
    // If only other files were altered, faults in the intact tables would hide the real cause.
    if !manifest.broken.is_empty() && SUMMARIES.iter().all(is_sound) {
        return Derived::Everything;
    }
    let Some(stored) = &folder.summary else {
        faults.add(Fault::of(SUMMARY), "the file cannot be read as a summary");
        return Derived::Everything;
    };
    let derived = rebuild::summary(folder.path).map(|mut summary| {
        let facts = journal.facts(stored.ending.clone());
        summary.calls = facts.calls;
        summary.spent_usd = facts.spent_usd;
        summary.unconfirmed_usd = facts.unconfirmed_usd;
        summary.prompt_cache_saving_usd = facts.prompt_cache_saving_usd;
        summary
    });
    let rendered = derived
        .as_ref()
        .ok()
        .and_then(|summary| render_summaries(summary).ok());
    let (Ok(derived), Some(rendered)) = (derived, rendered) else {
        let problem = "the tables cannot be made again from the plan, the rows and the marks";
        faults.add(Fault::of(SUMMARY), problem);
        return Derived::Everything;
    };
    let read = |name| fs::read(folder.path.join(name)).unwrap_or_default();
    let written: Value = serde_json::from_slice(&read(SUMMARY)).unwrap_or_default();
    let is_of_another_method = figures::is_of_another_method(&written, method);
    let both = figures::of_summaries([written, json!(derived)], method);
    faults.compare(
        &Fault::of(SUMMARY),
        NOT_DERIVED,
        both.each_ref(),
        Strings::Quoted,
    );
    if is_of_another_method {
        return Derived::FiguresOnly;
    }
    if derived.ending == Ending::Pilot && derived.valid {
        let place = Fault::of(SUMMARY).in_field("ending");
        faults.add(
            place,
            "no check fails in the pilot, so the run did not stop there",
        );
    }
    let [markdown, csv, _] = &rendered;
    compare_rows(
        csv.0,
        [&read(csv.0), &csv.1].map(|bytes| figures::of_csv(bytes)),
        faults,
    );
    let tables =
        [&read(markdown.0), &markdown.1].map(|bytes| figures::of_markdown(bytes, &derived));
    compare_rows(markdown.0, tables, faults);
    match rendered.iter().all(|(name, bytes)| read(name) == *bytes) {
        true => Derived::Everything,
        false => Derived::AllButSentences,
    }
}

/// Names the first cell that differs in each row.
fn compare_rows(name: &'static str, [stored, derived]: [Vec<Row>; 2], faults: &Faults) {
    for index in 0..stored.len().max(derived.len()) {
        let rows = [stored.get(index), derived.get(index)];
        let cell =
            |column: usize| rows.map(|row| json!(row.and_then(|(_, cells)| cells.get(column))));
        let columns = rows.iter().flatten().map(|(_, cells)| cells.len()).max();
        let Some(cells) = (0..columns.unwrap_or(0)).map(cell).find(|[a, b]| a != b) else {
            continue;
        };
        let line = rows[0].or(rows[1]).map_or(0, |(line, _)| *line);
        faults.compare(
            &Fault::at(name, line),
            NOT_DERIVED,
            cells.each_ref(),
            Strings::Quoted,
        );
        // After a row that was added or removed, the rest have only moved.
        if stored.len() != derived.len() {
            return;
        }
    }
}
