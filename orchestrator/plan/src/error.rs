//! The one error that callers see.

use std::path::Path;
use std::{fmt, io};

use reenact_cache::CacheError;
use reenact_events::LogError;

/// The message for a file that a later release wrote.
pub const NEWER_FORMAT: &str = "its format is newer than this Reenact reads; upgrade Reenact";

/// The start of the stop reason of a run that could not write. Stored summaries hold this text.
pub const CANNOT_WRITE: &str = "cannot write";

/// Why something could not be done. Its message gives the place and the fix.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What a caller can do about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Mend the input. Nothing was sent.
    BadInput,
    /// Something got in the way, such as a full disk. The same call goes on from there.
    Incomplete,
    /// Neither.
    Unexpected,
}

impl Error {
    /// What a caller can do about it.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    #[doc(hidden)]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self {
            kind,
            message: message.to_string(),
        }
    }

    #[doc(hidden)]
    pub fn bad_input(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::BadInput, message)
    }

    /// For a file that could not be written before any call. The path is wrong, unless the disk is
    /// full.
    #[doc(hidden)]
    pub fn cannot_create(path: &Path, error: &io::Error) -> Self {
        if is_disk_full(error) {
            return Self::cannot_write(path, error);
        }
        Self::bad_input(format!(
            "cannot write {}: {error}; choose a place that you can write to",
            path.display()
        ))
    }

    #[doc(hidden)]
    pub fn incomplete(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Incomplete, message)
    }

    #[doc(hidden)]
    pub fn cannot_read(path: &Path, why: impl fmt::Display) -> Self {
        Self::bad_input(format!("cannot read {}: {why}", path.display()))
    }

    #[doc(hidden)]
    pub fn cannot_write(path: &Path, error: &io::Error) -> Self {
        let fix = if is_disk_full(error) {
            "free some space"
        } else {
            "mend that"
        };
        let message = format!(
            "{CANNOT_WRITE} {}: {error}; {fix}, and the same command goes on",
            path.display()
        );
        Self::incomplete(message)
    }
}

pub fn is_disk_full(error: &io::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    matches!(error.kind(), FileTooLarge | QuotaExceeded | StorageFull)
}

impl From<LogError> for Error {
    fn from(error: LogError) -> Self {
        Self::bad_input(error)
    }
}

impl From<CacheError> for Error {
    fn from(error: CacheError) -> Self {
        match &error {
            CacheError::Io(path, cause) if is_disk_full(cause) => Self::cannot_write(path, cause),
            CacheError::Lost(..) | CacheError::NearlyFull(..) => Self::incomplete(error),
            _ => Self::bad_input(error),
        }
    }
}
