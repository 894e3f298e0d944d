//! The statistics of a canary. The results stay valid however often anyone looks.
//!
//! A [`Split`](split::Split) takes turns and flags, and [`Pairs`](pairs::Pairs) takes a shadow's
//! scores. Each gives its evidence, from which `verdict` decides. `input` and `result` hold the
//! types.
//!
//! `flags` tests for harm with an `e_value`, and a confidence sequence gives the intervals. `units` counts the
//! users or conversations, leaving out those that `silence` finds could not flag. `holds` lists
//! reasons not to promote, and `forecast` estimates the time left. `docs/canary-methods.md` explains
//! the method.

pub mod e_value;
pub mod flags;
mod forecast;
mod holds;
pub mod input;
pub mod pairs;
pub mod result;
mod silence;
pub mod split;
mod units;
pub mod verdict;
