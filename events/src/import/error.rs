//! Why an import stopped.

use std::{io, path::PathBuf};

use crate::table::SheetError;

/// What stopped an import, then the fix. Nothing has been written.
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
    /// The output would replace an input.
    #[error("{} is one of the inputs; give `-o` another name", .0.display())]
    OutputIsInput(PathBuf),
    /// The output is a folder, a device or `-`.
    #[error("`{}` is not a file; give `-o` a file name, such as events.jsonl", .0.display())]
    OutputNotAFile(PathBuf),
    /// The output's folder is missing or closed.
    #[error("{path}: cannot write there ({kind}); give `-o` a file in a folder that you can write to", path = .0.display(), kind = .1.kind())]
    Unwritable(PathBuf, io::Error),
    /// The temporary files failed, as on a full disk.
    #[error("cannot use temporary files beside the output ({0}); check the free space there")]
    Disk(#[from] io::Error),
}
