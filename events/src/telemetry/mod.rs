//! Reads each turn's measurements and question from events, CSV or JSON Lines.
//!
//! The file is read twice: once to learn how it writes numbers and dates, and once for its records.

mod columns;
mod record;
mod sources;

use std::path::Path;

use crate::LogError;

pub use record::{Options, Origin, Record};

/// Streams the records of a file, or of standard input for `-`.
pub fn read(
    path: &Path,
    options: &Options,
    mut take: impl FnMut(Record),
) -> Result<Origin, LogError> {
    sources::Source::open(path, options)?.read(&mut take)
}
