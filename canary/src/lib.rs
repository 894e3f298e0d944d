//! The live proxy, and the report on what it saw.
//!
//! [`proxy`] forwards each call and shows it to `record`, which joins calls into turns. `shadow` has
//! the candidate answer some of those turns again. `folder` keeps them all, with users' flags, under
//! the ids of `id`. [`report`] reads the folder back and decides, and `watch` does so for the proxy's
//! fall-back. [`settings`] is the canary's file, and `counters` is what `/metrics` serves.
//!
//! Internal to Reenact: this API may change in any release.

mod counters;
mod decision;
mod file;
mod folder;
mod id;
mod layout;
mod proxy;
mod record;
mod report;
mod scoring;
mod settings;
mod shadow;
mod watch;

pub use decision::decision::decide;
pub use decision::e_value::ln_e_value;
pub use decision::flags::Flags;
pub use decision::input::{Circumstances, Ending, Exposure, Feedback, ShadowDesign, SplitDesign};
pub use decision::pairs::Pairs;
pub use decision::result::{
    ArmUnits, Decision, Difference, Hold, Reason, ShadowEvidence, SplitEvidence, Verdict,
};
pub use decision::split::Split;
pub use file::written::{Keep, canary_schema};
pub use id::{Arm, EventId, Key, assign};
pub use layout::document;
pub use layout::page::canary_page;
pub use layout::report::Report;
pub use proxy::Server;
pub use proxy::reload::Reloader;
pub use report::export::{Export, lacks_its_flags};
pub use report::report;
pub use settings::Canary;
