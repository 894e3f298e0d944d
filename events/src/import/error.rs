//! Why an import stopped.

use std::io;
use std::path::PathBuf;

use crate::LogError;

/// Why an import stopped, and how to fix it.
#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("{path}: cannot read the file ({1})", path = .0.display())]
    Unreadable(PathBuf, io::Error),
    /// A place in an input, and what is wrong there.
    #[error("{0}: {1}")]
    Unusable(String, String),
    #[error(transparent)]
    Sheet(#[from] LogError),
    /// A `--map` rule that never matched, and the keys of the first record.
    #[error("no record has the path in `--map {0}`; the first record has {1}")]
    NeverFound(String, String),
    /// The temporary files or the output failed, as on a full disk.
    #[error(
        "cannot write the output, or temporary files beside it ({0}); check the free space there"
    )]
    Disk(#[from] io::Error),
}
