//! Guards every file and folder that a user names for a command to write.
//!
//! An [`Output`] replaces only an empty file or an earlier one of its `kind`. `record` protects the
//! files of runs, calibrations, canaries and caches. `draft` writes a temporary file first, so that
//! a full disk or a kill leaves the earlier file whole. `path` resolves links.

mod draft;
pub(crate) mod kind;
mod path;
pub(crate) mod record;

use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf, is_separator};

use reenact_events::input::is_standard_input;
use reenact_plan::Error;

use self::kind::Kind;
use self::record::refusal;

/// A file that a command may write.
#[derive(Debug)]
pub struct Output {
    path: PathBuf,
    kind: Kind,
}

impl Output {
    /// Refuses a path at which something would be lost. `others` are the files that the command
    /// reads, and any others that it writes.
    pub fn new(
        path: &Path,
        kind: Kind,
        others: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Self, Error> {
        let output = Self {
            path: path.to_owned(),
            kind,
        };
        if is_standard_input(path) {
            return Err(output.refusal("`-` is not a file; name one, or /dev/stdout"));
        }
        if let Some(other) =
            (others.into_iter()).find(|other| path::is_same_file(other.as_ref(), path))
        {
            return Err(output.refusal(&format!(
                "it is the same file as {}, which this command also uses; name another",
                other.as_ref().display()
            )));
        }
        output.check().map(|()| output)
    }

    /// The path as the user gave it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it is where the command prints, as `/dev/stdout` is.
    pub fn is_standard_output(&self) -> bool {
        path::is_standard_output(&self.path)
    }

    /// The error for a write that the system refused.
    pub fn failure(&self, error: &std::io::Error) -> Error {
        Error::cannot_create(&self.path, error)
    }

    /// The error for a path that must not be written. `why` gives the cause and the fix.
    pub fn refusal(&self, why: &str) -> Error {
        refusal(&self.path, why)
    }

    fn check(&self) -> Result<(), Error> {
        record::check_file(&self.path)?;
        let real = path::resolved(&self.path);
        if real.is_dir() || self.path.to_string_lossy().ends_with(is_separator) {
            return Err(self.refusal("it is a folder; name a file"));
        }
        let Ok(found) = fs::metadata(&real) else {
            return Ok(());
        };
        if !found.is_file() || path::standard_stream(&self.path).is_some() {
            return Ok(());
        }
        // A rename would replace even a read-only file.
        if found.permissions().readonly() {
            return Err(self.refusal("it is read-only; name another file"));
        }
        if found.len() == 0 {
            return Ok(());
        }
        match File::open(&real).and_then(|file| (self.kind.is_own)(&mut BufReader::new(file))) {
            Ok(true) => Ok(()),
            Ok(false) => Err(self.refusal(&format!(
                "that would replace a file that {}; name another, or remove it first",
                self.kind.unlike
            ))),
            Err(error) => Err(self.refusal(&format!(
                "it is there, and cannot be read ({error}); name another file"
            ))),
        }
    }
}
