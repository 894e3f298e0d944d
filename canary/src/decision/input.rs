//! What a decision is made from.

use jiff::{SignedDuration, Timestamp};
use reenact_stats::ALPHA;

pub const HOUR: i64 = 3600;
pub const DAY: i64 = 24 * HOUR;

/// How a split is judged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SplitDesign {
    /// The candidate's share now, which the units left assume.
    pub share: f64,
    /// The rise in the share of flagged units that would matter.
    pub margin: f64,
    /// How old a turn must be to count.
    pub wait: SignedDuration,
    /// A shadow tests for harm too, and takes half of the 5%.
    pub has_shadow: bool,
}

/// How a shadow is judged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShadowDesign {
    /// The loss on a score that would matter.
    pub margin: f64,
    /// A split tests for harm too, and takes half of the 5%.
    pub has_split: bool,
    /// A check of the pairs failed, so that they cannot clear the candidate.
    pub has_failed_check: bool,
}

/// The E-value at which one of `tests` tests of a split or a shadow shows harm.
pub fn threshold(is_beside_other: bool, tests: usize) -> f64 {
    (if is_beside_other { 2.0 } else { 1.0 }) * tests as f64 / ALPHA
}

/// A turn's place in a split.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exposure {
    /// The user or conversation that was randomised.
    pub unit: u64,
    /// It was assigned to the candidate, whichever model answered.
    pub is_candidate: bool,
    /// The candidate's share then. A turn at 0 or 1 compares nothing, and is ignored.
    pub share: f64,
    /// When the turn began.
    pub time: Timestamp,
}

impl Exposure {
    pub fn is_randomised(&self) -> bool {
        is_randomising(self.share)
    }
}

/// Whether chance chooses the arm at this share.
pub fn is_randomising(share: f64) -> bool {
    share > 0.0 && share < 1.0
}

/// How a turn of a split ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Its arm's model answered.
    Answered,
    /// That model gave an error or broke off, also if the incumbent then served in its place.
    Failed,
    /// The client left first.
    Abandoned,
}

/// Feedback on a turn. Of several on one turn, the last given wins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Feedback {
    /// Tells turns apart, such as a hash of the id. It breaks ties, so must not sort by arm.
    pub turn: u64,
    /// The turn's place.
    pub exposure: Exposure,
    /// False takes a flag back.
    pub corrected: bool,
    /// When the feedback came.
    pub time: Timestamp,
}

/// What is known of a split beside its turns and flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Circumstances {
    /// Turns that were served but not logged.
    pub dropped_turns: u64,
    /// The proxy has gone back to the incumbent.
    pub has_fallen_back: bool,
}
