//! Applies a variant's changes to an event, and answers a replayed model's tool calls from the log.
//!
//! - [`Changes`] is what a variant declares; the default is the control. Each kind of change has a
//!   file in `changes/`.
//! - [`apply`] turns an event and its changes into a [`Scenario`], or says why it is [`Unchanged`].
//! - A scenario's [`Tape`] gives each tool call an [`Answer`] from the log, its [`Cap`] counts the
//!   calls, and its [`Cuts`] redact and trim live results.
//! - A [`Corpus`] supplies padding.
//! - [`question`] and [`logged_evidence`] are what a judge is shown; [`event_chars`] sizes an
//!   event.
//!
//! Random choices are seeded by the experiment, the event and the kind of change, never by the arm
//! or the dose. So arms that share a change make the same choices, and a larger dose extends a
//! smaller one.
//!
//! Internal to Reenact: this API may change in any release.

mod changes;
mod chunks;
mod context;
mod corpus;
mod cuts;
mod dose;
mod evidence;
mod labelled;
mod retrieved;
mod scenario;
mod size;
mod tape;
mod unchanged;

pub use changes::*;
pub use context::{Mode, ReplayContext};
pub use corpus::Corpus;
pub use cuts::Cuts;
pub use dose::Dose;
pub use evidence::{Origin, Passage, logged_evidence, question};
pub use scenario::{Scenario, apply};
pub use size::event_chars;
pub use tape::{Answer, Source, Tape};
pub use unchanged::Unchanged;
