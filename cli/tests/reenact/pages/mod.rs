//! The pages of a run, of `observe` and of `calibrate`.

pub mod browser;
