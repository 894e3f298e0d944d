//! Runs and merges experiments.
//!
//! - `run` runs plans in turn. First `earlier` looks for a run to resume, `assign` gives each plan its
//!   folder, and `shard` checks that the study can be divided.
//! - `merge` joins the folders of a study's shards.
//! - `check` tests each model with one small call.

mod assign;
mod check;
mod earlier;
mod merge;
mod run;
mod shard;

pub use check::{Checked, CheckedCall, check};
pub use merge::merge;
pub use run::run;
