//! Computes intervals and significance tests.
//!
//! | Modules | What they compute |
//! |---|---|
//! | `basic` | Means, medians and shares |
//! | `interval`, `bounded` | Intervals, tests and sample sizes for paired differences |
//! | `sequence` | An interval that holds however often it is looked at |
//! | `rates`, `clusters` | Intervals and tests for rates |
//! | `shift` | Tests of whether two groups' values or categories differ |
//! | `length` | A judge's score adjusted for the length of answers |
//!
//! Internal to Reenact: this API may change in any release, except for the types that
//! `reenact-orchestrator` publishes.

mod basic;
mod bounded;
mod clusters;
mod interval;
mod length;
mod rates;
pub mod sequence;
mod shift;

pub use basic::{Mean, exceeds, mean, median, share};
pub use bounded::bounded_p;
pub use clusters::clustered_p;
pub use interval::{
    ALPHA, Effect, Sample, Testing, first_above, holm, holm_level,
    min_conversations_for_difference, min_conversations_for_equivalence, t_beyond, t_critical,
    two_sided_p,
};
pub use length::score_at_equal_length;
pub use rates::{Rate, Z, fisher, odds_ratio, pooled_odds_ratio};
pub use shift::{mix_test, quantile, rank_test};
