//! Which variants of a study may stop early, and when they are looked at.

use serde::{Deserialize, Serialize};

/// The conversations before the first look, and the fewest between two looks.
const FIRST_LOOK: u64 = 20;
const LEAST_STEP: u64 = 10;
/// In a large study, each look has a tenth more conversations than the one before.
const GROWTH: u64 = 10;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EarlyStopDesign {
    /// The variants that stop once their verdict is settled.
    pub arms: Vec<String>,
    /// The number of events before each look, ascending. Each ends a conversation.
    pub looks: Vec<u64>,
    /// Whether something can tell right from wrong for any event of the sample. The first events
    /// may not show that.
    pub has_correctness: bool,
}

impl EarlyStopDesign {
    /// A round of batches can take a day, so the first holds at least this many events.
    pub const FIRST_ROUND: usize = 100;

    /// `ends` has the number of events up to the end of each conversation. No look comes before
    /// `least` events or at the very end. It is `None` if nothing could stop.
    pub fn new(arms: Vec<String>, ends: &[u64], least: u64, has_correctness: bool) -> Option<Self> {
        let next = |&done: &u64| Some(done + LEAST_STEP.max(done / GROWTH));
        let looks: Vec<u64> = std::iter::successors(Some(FIRST_LOOK), next)
            .take_while(|&done| done < ends.len() as u64)
            .map(|done| ends[done as usize - 1])
            .filter(|&events| events >= least)
            .collect();
        (!arms.is_empty() && !looks.is_empty()).then_some(Self {
            arms,
            looks,
            has_correctness,
        })
    }
}
