//! Decides a live canary, in a way that holds however often people look.
//!
//! A [`Split`] takes turns and flags, and [`Pairs`] a shadow's scores. Each gives its evidence, and
//! [`decide`] the verdict. [`Flags`] is the split's test for harm alone, for a proxy to keep up.
//! A [`Report`] puts that in `words`, and `layout` in tables. `docs/canary-methods.md` gives the method.

mod decision;
mod e_value;
mod flags;
mod holds;
mod input;
mod layout;
mod left;
mod pairs;
mod result;
mod sequence;
mod silence;
mod split;
mod units;
mod words;

pub use decision::decide;
pub use e_value::ln_e_value;
pub use flags::Flags;
pub use input::{
    Circumstances, Ending, Exposure, Feedback, ShadowDesign, SplitDesign, is_randomising,
};
pub use layout::*;
pub use pairs::{LIKENESS, Pairs};
pub use result::*;
pub use split::Split;
