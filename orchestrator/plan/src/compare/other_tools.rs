//! Opens a log of events, or imports the results of an evaluation tool as one.

use std::io::{BufWriter, Write};
use std::path::Path;

use reenact_document::counted;
use reenact_events::Log;
use reenact_events::import::{ImportError, Options, import, is_evaluation_result};

use crate::error::Error;

/// `arm` names the log in the notes, which tell of the records that gave no event.
pub fn open_log(path: &Path, arm: &str, notes: &mut Vec<String>) -> Result<Log, Error> {
    if !is_evaluation_result(path) {
        return Ok(Log::open(path)?);
    }
    let folder = std::env::temp_dir();
    let cannot_write = |error| Error::cannot_write(&folder, &error);
    let file = tempfile::tempfile().map_err(cannot_write)?;
    let options = Options {
        files: vec![path.to_owned()],
        ..Options::default()
    };
    let mut lines = BufWriter::new(&file);
    let report = import(&options, &folder, &mut lines).map_err(|error| match error {
        ImportError::Disk(error) => cannot_write(error),
        error => Error::bad_input(error),
    })?;
    lines.flush().map_err(cannot_write)?;
    drop(lines);
    if report.events == 0 {
        return Err(Error::bad_input(format!(
            "{0} holds no answer to compare; `reenact import {0} -o events.jsonl` says why",
            path.display()
        )));
    }
    notes.extend(report.skipped.iter().map(|skipped| {
        let records = counted(skipped.count, "record");
        format!(
            "The {arm}'s log has {records} that gave no event: {}.",
            skipped.reason
        )
    }));
    Ok(Log::of_file(path, file))
}
