//! Writes runs as one flat table, with a row for each trial.
//!
//! `columns` says what a row holds, and `formats` writes rows as CSV, Parquet or JSON Lines.

mod columns;
mod formats;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use reenact_analysis::Tally;
use reenact_plan::Error;
use reenact_runfolder::{Kind, Output, StoredRun};

use self::columns::{Columns, ExportedRun};
use self::formats::Format;
use crate::rebuild::checked_summary;

/// Rows are held until there are this many, since Parquet writes them a column at a time.
const ROWS_AT_ONCE: usize = 4096;

/// Writes the trials of these runs to `path`, whose extension names the format. Gives how many
/// rows it wrote.
pub fn export(folders: &[PathBuf], path: &Path, with_text: bool) -> Result<u64, Error> {
    let output = Output::new(path, Kind::TRIALS, folders)?;
    let format = Format::of(path)
        .ok_or_else(|| output.refusal("its name must end in .csv, .parquet or .jsonl"))?;
    let (mut runs, mut labels) = (Vec::new(), BTreeSet::new());
    for folder in folders {
        let stored = StoredRun::open(folder)?;
        let study = &stored.plan.study;
        let mut tally = Tally::new(study);
        stored.each_events_rows(|rows| {
            tally.add_event(&rows);
            labels.extend(rows.into_iter().flat_map(|row| row.labels.into_keys()));
            Ok(())
        })?;
        let comparers = tally.settled().comparing_judges().into_iter();
        let run = ExportedRun {
            comparing_judges: comparers.map(|at| study.judges[at].clone()).collect(),
            name: folder.display().to_string(),
            summary: checked_summary(folder)?,
        };
        runs.push((stored, run));
    }
    let columns = Columns::new(runs.iter().map(|(_, run)| run), labels, with_text)?;

    let failure = |error| output.failure(&error);
    let mut draft = output.draft()?;
    let mut writer = format.begin(&columns.all, &mut draft).map_err(failure)?;
    let (mut held, mut written) = (Vec::new(), 0);
    let mut add = |cells| {
        held.push(cells);
        written += 1;
        match held.len() {
            ROWS_AT_ONCE => writer.write(&std::mem::take(&mut held)).map_err(failure),
            _ => Ok(()),
        }
    };
    for (stored, run) in &runs {
        if with_text {
            let texts = stored.texts()?;
            stored.each_event(|event| {
                event.rows.iter().try_for_each(|row| {
                    let mut cells = columns.cells(run, row);
                    cells.extend(columns::text_cells(&texts, &event, row)?);
                    add(cells)
                })
            })?;
        } else {
            stored.each_events_rows(|rows| {
                rows.iter().try_for_each(|row| add(columns.cells(run, row)))
            })?;
        }
    }
    writer.write(&held).map_err(failure)?;
    writer.finish().map_err(failure)?;
    draft.finish()?;
    Ok(written)
}
