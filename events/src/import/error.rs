//! Why an import stopped.

use std::{io, path::PathBuf};

use crate::table::SheetError;

/// What stopped an import, then the fix.
#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    /// An input cannot be opened or unpacked.
    #[error("{path}: cannot read the file ({1})", path = .0.display())]
    Unreadable(PathBuf, io::Error),
    /// A place in an input, and what is wrong there.
    #[error("{0}: {1}")]
    Unusable(String, String),
    /// A CSV file is malformed.
    #[error(transparent)]
    Sheet(#[from] SheetError),
    /// A rule, which is probably mistyped, and the names that the first record has.
    #[error("no record has the path in `--map {0}`; the first record has {1}")]
    NeverFound(String, String),
    /// The temporary files or the output failed, as on a full disk.
    #[error(
        "cannot write the output, or temporary files beside it ({0}); check the free space there"
    )]
    Disk(#[from] io::Error),
}
