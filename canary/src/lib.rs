//! Tests a candidate model on live traffic: a proxy that records it, and a report that decides.
//!
//! Beforehand, `propose` writes its file from a run's result.
//!
//! While it serves ([`Server`]):
//! - `proxy` forwards each call. In a *split*, it sends some users' calls to the candidate.
//! - `record` joins calls into *turns* (a question, its tool calls and its answer) and writes them.
//! - `shadow` has the candidate answer some turns again, where no user sees it, and scores the pairs.
//!
//! Afterwards, or at the same time ([`report()`]):
//! - `report` reads what was written, and puts the verdict into words and tables.
//! - `decision` is the statistics behind the verdict. It does no I/O.
//!
//! Both use `settings`, the canary's file ([`Canary`]); `folder`, the files that it writes; and `id`,
//! the ids of turns and the assignment of users to arms. `apis` holds what differs between APIs,
//! `counters` what `/metrics` serves, and `notice` the callback for warnings.
//!
//! Internal to Reenact: this API may change in any release.

mod apis;
mod counters;
mod decision;
mod folder;
mod id;
mod notice;
mod propose;
mod proxy;
mod record;
mod report;
mod settings;
mod shadow;

pub use decision::e_value::ln_e_value;
pub use decision::flags::Flags;
pub use decision::input::{Circumstances, Ending, Exposure, Feedback, ShadowDesign, SplitDesign};
pub use decision::pairs::Pairs;
pub use decision::result::{
    ArmUnits, Decision, Difference, Hold, Reason, ShadowEvidence, SplitEvidence, Verdict,
};
pub use decision::split::Split;
pub use decision::verdict::decide;
pub use id::{Arm, EventId, Key, assign};
pub use propose::{Proposal, ProposalRequest, propose};
pub use proxy::Server;
pub use proxy::reload::Reloader;
pub use report::content::Report;
pub use report::export::{Export, lacks_its_flags};
pub use report::layout::document;
pub use report::layout::page::canary_page;
pub use report::report;
pub use settings::Canary;
pub use settings::written::{Keep, canary_schema};
