//! Splits a change among variants that were run in every combination.

mod design;
mod result;

pub use design::*;
pub use result::*;
