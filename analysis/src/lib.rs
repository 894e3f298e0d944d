//! Trial rows to statistics, checks, findings and tables. No network, no files.
//!
//! Internal to Reenact: this API may change in any release.

mod row;
mod study;

pub use row::*;
pub use study::*;
