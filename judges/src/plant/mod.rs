//! Plants errors in an answer, to test whether a judge notices them.

mod facts;
mod small;
mod substitutes;

pub use facts::plant_errors;
pub use small::{SmallError, plant_small_error};
