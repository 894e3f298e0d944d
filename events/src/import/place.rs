//! Where a record is in the input files.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Place {
    /// Its number among the records of all files.
    pub number: u64,
    pub file: usize,
    pub line: u64,
    /// Its number on its line, from 0.
    pub item: u64,
}
