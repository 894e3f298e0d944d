//! Prints one trial as it was sent, for `reenact show`.
//!
//! `trial` finds and gathers it, `transcript` reads its calls, and `difference` compares it with
//! the control. `layout` writes all that on a `page`.

mod difference;
mod layout;
mod page;
pub(crate) mod transcript;
mod trial;

pub use trial::{TrialChoice, show};
