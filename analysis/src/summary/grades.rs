//! What verdicts add to a summary.

use std::cmp::Ordering;

use reenact_judges::Grade;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What graded an arm's answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GradedBy {
    /// Judges that passed their probe.
    Judge,
    /// Rules, against `expected`.
    Rules,
}

/// Trials, by grade.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Grades {
    /// Those that give what was asked for.
    pub correct: u64,
    /// Those that leave some of it out.
    pub partial: u64,
    /// Those that state something wrong.
    pub wrong: u64,
    /// Those that say that they cannot or will not answer.
    pub declined: u64,
    /// The rest, failed trials included.
    pub ungraded: u64,
}

impl Grades {
    pub(crate) fn add(&mut self, grade: Grade) {
        *match grade {
            Grade::Correct => &mut self.correct,
            Grade::Partial => &mut self.partial,
            Grade::Wrong => &mut self.wrong,
            Grade::Declined => &mut self.declined,
            Grade::Ungraded => &mut self.ungraded,
        } += 1;
    }
}

/// A variant's answers, each beside the control's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Paired {
    /// Those that are no longer correct, or have become wrong.
    pub broke: u64,
    /// Those that have become correct, or are no longer wrong.
    pub mended: u64,
    /// The rest of those that could be compared.
    pub unchanged: u64,
}

impl Paired {
    /// `order` is how the variant's answer ranks beside the control's.
    pub(crate) fn add(&mut self, order: Ordering) {
        *match order {
            Ordering::Less => &mut self.broke,
            Ordering::Greater => &mut self.mended,
            Ordering::Equal => &mut self.unchanged,
        } += 1;
    }

    /// All the answers that could be compared.
    #[doc(hidden)]
    pub fn total(&self) -> u64 {
        self.broke + self.mended + self.unchanged
    }
}
