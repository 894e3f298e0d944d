//! What a decision is made from.

use jiff::{SignedDuration, Timestamp};
use reenact_stats::ALPHA;

pub const HOUR: i64 = 3600;
pub const DAY: i64 = 24 * HOUR;

/// How a split is judged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SplitDesign {
    /// The candidate's current share, which the forecast assumes.
    pub share: f64,
    /// The rise in the share of flagged units that would matter.
    pub margin: f64,
    /// How old a turn must be to count.
    pub wait: SignedDuration,
    /// A shadow tests for harm too, and takes half of the 5%.
    pub has_shadow: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShadowDesign {
    /// The loss on a score that would matter.
    pub margin: f64,
    /// A split tests for harm too, and takes half of the 5%.
    pub has_split: bool,
    /// A check of the pairs failed, so that they cannot clear the candidate.
    pub has_failed_check: bool,
}

/// The E-value that shows harm. The 5% error rate is divided between the split and the shadow if
/// there are both, and then among `tests`.
pub fn threshold(is_beside_other: bool, tests: usize) -> f64 {
    (if is_beside_other { 2.0 } else { 1.0 }) * tests as f64 / ALPHA
}

/// A turn's unit, arm and time in a split.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exposure {
    /// The user or conversation that was randomised.
    pub unit: u64,
    /// It was assigned to the candidate, whichever model answered.
    pub is_candidate: bool,
    /// The candidate's share then. A turn at 0 or 1 compares nothing, and is ignored.
    pub share: f64,
    pub time: Timestamp,
}

/// Whether the arm is chosen at random at this share.
pub fn is_randomising(share: f64) -> bool {
    share > 0.0 && share < 1.0
}

/// How a turn of a split ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Answered,
    /// Its model gave an error or broke off, even if the incumbent then answered instead.
    Failed,
    Abandoned,
}

/// Feedback on a turn. Of several on one turn, the last given wins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Feedback {
    /// Identifies the turn, such as by a hash of its id. It breaks ties, so it must not sort by arm.
    pub turn: u64,
    pub exposure: Exposure,
    /// False takes a flag back.
    pub corrected: bool,
    pub time: Timestamp,
}

/// What is known of a split beside its turns and flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Circumstances {
    /// Turns that were served but not logged.
    pub dropped_turns: u64,
    pub has_fallen_back: bool,
}
