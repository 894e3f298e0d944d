//! The names of a run folder's files, and how they are opened and written.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

pub const PLAN: &str = "plan.json";
pub const JOURNAL: &str = "journal.jsonl";
/// In a merged run, the replies that its shards paid for and no row uses.
pub const SPARE: &str = "spare.jsonl";
/// A folder for the batches that an unfinished run has open.
pub const BATCHES: &str = "batches";
pub const TRIALS: &str = "trials.jsonl";
pub const FACTS: &str = "facts.jsonl";
pub const LABELS: &str = "labels.jsonl";
pub const SUMMARY: &str = "summary.json";
pub const SUMMARIES: [&str; 3] = ["summary.md", "summary.csv", SUMMARY];
pub const UNCONFIRMED: &str = "unconfirmed.json";

// The files of a calibration.
pub const STUDY: &str = "study.json";
pub const TABLES: &str = "calibration.md";
pub const CALIBRATION: &str = "calibration.json";

/// What `bisect` or `repair` was asked to do. It marks the folder of a search.
pub const SEARCH: &str = "search.json";

/// Who may read a file.
#[derive(Clone, Copy, PartialEq)]
pub enum Readers {
    /// For a file that holds logged text.
    Owner,
    Anyone,
}

pub fn write_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

pub fn write_pretty(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    out.write_all(b"\n")
}

/// Creates a file that only its owner can read. It fails if the file exists.
pub fn create_private(path: &Path) -> io::Result<File> {
    open_options(Readers::Owner)
        .write(true)
        .create_new(true)
        .open(path)
}

/// Opens or creates a file that only its owner can read, to be overwritten in place.
pub fn open_private(path: &Path) -> io::Result<File> {
    open_options(Readers::Owner).write(true).open(path)
}

pub fn open_options(readers: Readers) -> OpenOptions {
    let mut options = OpenOptions::new();
    options.create(true);
    #[cfg(unix)]
    if readers == Readers::Owner {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    options
}

pub fn remove_if_there(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => Ok(()),
    }
}
