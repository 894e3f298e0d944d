//! Opens the files of the audited folder, and says how complete they should be.

use std::fs::File;
use std::io;
use std::path::Path;

use reenact_plan::Error;

/// Which rows a folder should have.
#[derive(Clone, Copy, PartialEq)]
pub enum Completeness {
    Whole,
    /// The control's rows for the pilot's events.
    Pilot,
    /// All the rows of some events.
    Stopped,
    /// The run was killed or its disk filled, so its files may be cut off anywhere.
    Truncated,
}

/// A file that exists but cannot be read is an error, and not a fault of the run.
pub fn cannot_read(folder: &Path, name: &str, error: &io::Error) -> Error {
    Error::bad_input(format!(
        "cannot read {}: {error}; an audit needs every file of the run",
        folder.join(name).display()
    ))
}

/// Opens a file of the run, or gives `None` if it is missing.
pub fn open(folder: &Path, name: &str) -> Result<Option<File>, Error> {
    match File::open(folder.join(name)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        file => (file.map(Some)).map_err(|error| cannot_read(folder, name, &error)),
    }
}
