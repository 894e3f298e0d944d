//! People's marks on a blind, random sample of a run's pairs.

pub(crate) mod export;
pub(crate) mod marks;
mod pair;

pub use marks::{Marked, read_marks};

/// The sheet's two columns that are read back.
const PAIR: &str = "pair";
const BETTER: &str = "better";
