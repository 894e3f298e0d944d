//! Decides a live canary, in a way that holds however often people look.
//!
//! A [`Split`] takes turns and flags, and [`Pairs`] a shadow's scores. Each gives its evidence, and
//! [`decide`] the verdict. [`Flags`] is the split's test for harm alone, for a proxy to keep up.
//! A [`Report`] puts that in `words`, and `layout` in tables. `docs/canary-methods.md` gives the method.

pub mod e_value;
pub mod flags;
mod forecast;
mod holds;
pub mod input;
pub mod pairs;
pub mod result;
mod sequence;
mod silence;
pub mod split;
mod units;
pub mod verdict;
