//! People's marks on a blind, random sample of a run's pairs.

mod export;
mod marks;
mod pair;

pub use export::export;
pub use marks::{Marked, marked, read_marks, stored_marks};

/// The sheet's two columns that are read back.
const PAIR: &str = "pair";
const BETTER: &str = "better";
