//! Works out how many events a test needs.
//!
//! `rates` sizes a comparison of two flag rates, using the exact enumeration in `fisher`. `replay`
//! sizes an experiment from an earlier run's summary, using the guarded t test in `paired`.

pub(crate) mod error;
mod fisher;
pub(crate) mod paired;
pub(crate) mod rates;
pub(crate) mod replay;
