//! Trial rows to statistics, checks, findings and tables. No network, no files.
//!
//! A [`Tally`] is made from a [`Study`], takes each event's [`TrialRow`]s, and gives a [`Summary`].
//! [`render`] writes that for a terminal, as Markdown or as CSV.
//!
//! | Step | Modules |
//! |---|---|
//! | Fold rows into a few numbers per event and arm | `tally` |
//! | Pair them by conversation, with intervals | `measure`, `strata`, `stats` |
//! | Test whether they can be believed | `checks` |
//! | Conclude, and say so in words | `findings`, `headline`, `notes`, run by `summarize` |
//! | Split a change among crossed variants | `attribution` |
//! | Lay out a [`Document`], and write it | `report`, `render` |
//!
//! [`observe`] stands apart: it compares the groups of a log, with no replay.
//!
//! Internal to Reenact: this API may change in any release.

mod attribution;
mod checks;
mod document;
mod findings;
mod headline;
mod measure;
mod notes;
pub mod observe;
mod phrase;
pub mod render;
mod report;
mod row;
mod stats;
mod strata;
mod study;
mod summarize;
mod summary;
mod sweep;
mod tally;

pub use attribution::{
    Attribution, AttributionDesign, Contrast, FactorEffect, Interaction, LoggedChange, LoggedGroup,
    LoggedGroups, LoggedRecall, Reproduction,
};
pub use checks::model_name::same_model;
pub use document::*;
pub use row::*;
pub use stats::{min_conversations_for_difference, min_conversations_for_equivalence};
pub use study::*;
pub use summary::*;
pub use sweep::{DoseDesign, Sweep, SweepDose};
pub use tally::Tally;
