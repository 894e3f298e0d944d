//! Compares two runs: which scores moved, on which events, and what was different.
//!
//! `runs` reduces each folder to [`RunScores`], which hold no text. [`compare`] matches their
//! events, `paired` tests each score, `movers` ranks the events and `changes` lists what differed.
//! [`document`] lays out the result.

mod changes;
mod compare;
mod layout;
mod movers;
mod paired;
mod result;
mod runs;
mod scores;

pub use changes::design_changes;
pub use compare::compare;
pub use layout::document;
pub use result::{Change, NoiseSource, ScoreChange};
pub use runs::diff;
pub use scores::{EventHashes, RunScores};
