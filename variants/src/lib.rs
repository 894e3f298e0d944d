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

mod cap;
mod changes;
mod chunks;
mod corpus;
mod cuts;
mod decoys;
mod evidence;
mod labelled;
mod pad;
mod prune;
mod redact;
mod retrieved;
mod scenario;
mod size;
mod system;
mod tape;
mod trim;

pub use cap::Cap;
pub use changes::{
    Changes, Decoys, Mode, Pad, Position, Prune, Redact, Setting, SystemChange, Trim, Unchanged,
};
pub use corpus::Corpus;
pub use cuts::Cuts;
pub use decoys::built_in_decoys;
pub use evidence::{Origin, Passage, logged_evidence, question};
pub use pad::{Padded, pad_last_result};
pub use scenario::{Scenario, apply};
pub use size::{event_chars, message_chars, tool_chars};
pub use tape::{Answer, Source, Tape};
