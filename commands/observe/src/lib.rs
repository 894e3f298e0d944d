//! Finds what changed in a log before anything is replayed, for `reenact observe`.
//!
//! An [`Observer`] takes records and gives an [`Observation`]: whether users flag one group more
//! often than another, and what else differs. [`propose`] writes an experiment that tests the causes.
//!
//! | Step | Modules |
//! |---|---|
//! | Group the records and count them | `observer`, `tally` |
//! | Merge a model's dated names, and pick out a canary's split | `dated`, `split` |
//! | Test the two groups against each other | `compare`, `result` |
//! | Test whether they were asked different things | `questions`, `drift` |
//! | Present the result | `sentences`, `layout`, `page` |
//! | Write the experiment | `propose` |

mod compare;
mod dated;
mod drift;
mod layout;
mod observer;
mod page;
mod propose;
mod questions;
mod result;
mod sentences;
mod split;
mod tally;

pub use layout::{document, measures, rate_cells, shift_table};
pub use observer::{ObserveError, Observer, Question};
pub use page::observation_page;
pub use propose::text::comment;
pub use propose::{Migration, Proposal, propose, propose_migration};
pub use result::{BlankFlags, Comparison, Group, Observation, Shift};
pub use sentences::rate;
