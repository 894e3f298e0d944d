//! Trial rows to statistics, checks, findings and tables. No network, no files.
//!
//! A [`Tally`] is made from a [`Study`], takes each event's [`TrialRow`]s, and gives a [`Summary`].
//! [`render`] writes that for a terminal, or as Markdown, LaTeX, CSV or JUnit.
//!
//! | Step | Modules |
//! |---|---|
//! | Fold rows into a few numbers per event and arm | `tally` |
//! | Pair them by conversation, with intervals | `measure`, `strata`, `stats` |
//! | Test whether they can be believed | `checks` |
//! | Say what each instrument found, and give each variant a verdict | `instrument`, `findings`, `verdict` |
//! | Put that in words | `headline`, `notes`, run by `summarize` |
//! | Take the judges' median, and tell whose scores may be compared | `panel`, `identity` |
//! | Split a change among crossed variants | `attribution` |
//! | Look along doses, within labels, and at people's marks | `sweep`, [`slices`], `labelled` |
//! | Hold a release, or let it go | [`gates`] |
//! | Add what only two logs, or logged searches, can show | [`comparison`], [`retrieval`] |
//! | Say how small an effect could have been seen | `noise` |
//! | Lay out a [`Document`], and write it | `report`, [`render`], [`html`] |
//!
//! These stand apart: [`observe`] compares the groups of a log, [`diff`] two runs and [`canary`]
//! two models on live traffic. [`power`] sizes a comparison, and [`calibrate`] measures judges.
//!
//! Internal to Reenact: this API may change in any release, except for the types inside a
//! [`Summary`], which `reenact-orchestrator` publishes.

mod attribution;
pub mod calibrate;
pub mod canary;
mod checks;
pub mod comparison;
pub mod diff;
mod document;
mod findings;
pub mod gates;
mod headline;
pub mod html;
mod identity;
mod instrument;
mod labelled;
mod measure;
mod noise;
mod notes;
pub mod observe;
mod panel;
mod phrase;
pub mod power;
pub mod render;
mod report;
pub mod retrieval;
mod row;
mod shard;
pub mod slices;
mod stats;
mod strata;
mod study;
mod summarize;
mod summary;
mod sweep;
mod tally;
mod verdict;

pub use attribution::{
    Attribution, AttributionDesign, Contrast, FactorEffect, Interaction, LoggedChange, LoggedGroup,
    LoggedGroups, LoggedRecall, Reproduction,
};
pub use checks::{manipulation::PROMPT_CUT, model_name::same_model};
pub use document::*;
pub use findings::position_warning;
pub use identity::JudgeIdentity;
pub use instrument::{Direction, InstrumentSpec, Measures, Scale, Source, score};
pub use labelled::{Labelled, MarkedArm};
pub use noise::{Noise, Variance};
pub use reenact_judges::{Grade, SmallError};
pub use row::*;
pub use stats::{min_conversations_for_difference, min_conversations_for_equivalence};
pub use study::*;
pub use summary::*;
pub use sweep::{DoseDesign, Sweep, SweepDose};
pub use tally::Tally;
pub use verdict::{Basis, GradedBy, Grades, Outlook, Paired, Verdict};
