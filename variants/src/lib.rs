//! Pure changes to an event, and the tape that answers a replayed model's tool calls.
//!
//! - [`Changes`] is what a variant declares; the default is the control.
//! - [`apply`] turns an event and its changes into a [`Scenario`], or says why it is [`Unchanged`].
//! - A scenario's [`Tape`] gives each tool call an [`Answer`] from the log. Its [`Cap`] counts
//!   the calls, and its [`Cuts`] shorten a live result as they have the logged ones.
//! - A [`Corpus`] supplies padding, and [`built_in_decoys`] tools that are of no use.
//! - [`question`] and [`logged_evidence`] are what a judge is shown; [`event_chars`] sizes an event.
//!
//! Every choice is seeded by the experiment, the event and the kind of change, never by the arm or
//! the dose. So arms that share a change make it alike, and a larger dose extends a smaller.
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
pub use context::{Mode, Setting};
pub use corpus::Corpus;
pub use cuts::Cuts;
pub use dose::Dose;
pub use evidence::{Origin, Passage, logged_evidence, question};
pub use scenario::{Scenario, apply};
pub use size::{event_chars, message_chars, tool_chars};
pub use tape::{Answer, Source, Tape};
pub use unchanged::Unchanged;
