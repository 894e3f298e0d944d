//! From a finding to its cause: one trial as it was sent, and one run against another.

mod difference;
mod layout;
mod page;
pub(crate) mod transcript;
mod trial;

pub use page::Folding;
pub use trial::{Wanted, show};
