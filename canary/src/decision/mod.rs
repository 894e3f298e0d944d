//! Decides a live canary, in a way that holds however often people look.
//!
//! A [`Split`] takes turns and flags, and [`Pairs`] a shadow's scores. Each gives its evidence, and
//! [`decide`] the verdict. [`Flags`] is the split's test for harm alone, for a proxy to keep up.
//! A [`Report`] puts that in `words`, and `layout` in tables. `docs/canary-methods.md` gives the method.

pub(crate) mod decision;
pub(crate) mod e_value;
pub(crate) mod flags;
mod holds;
pub(crate) mod input;
mod left;
pub(crate) mod pairs;
pub(crate) mod result;
mod sequence;
mod silence;
pub(crate) mod split;
mod units;
pub(crate) mod words;
