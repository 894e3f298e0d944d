//! What verdicts add to a summary.

use std::cmp::Ordering;
use std::fmt;

use reenact_judges::Grade;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Whether a variant is worse than its control, by all the instruments together. Verdicts sort
/// with the most urgent first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// An instrument of correctness finds harm.
    Worse,
    /// There is both harm and gain, or many answers break while as many are mended.
    Mixed,
    /// Its answers changed more than in a redraw, and nothing can tell which are right.
    Differs,
    /// An instrument of correctness finds a gain.
    Better,
    /// The data do not say.
    Inconclusive,
    /// A failed check leaves nothing to go by.
    Withheld,
    /// An instrument of correctness bounds the change within the margin.
    Equivalent,
    /// Under the margin's share of its answers changed, and nothing can tell which are right.
    Same,
}

impl Verdict {
    /// Whether it shows that answers were harmed.
    pub fn shows_harm(self) -> bool {
        matches!(self, Self::Worse | Self::Mixed)
    }

    /// Whether it shows that the variant does no harm past the margin.
    pub fn clears(self) -> bool {
        matches!(self, Self::Better | Self::Equivalent | Self::Same)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Worse => "worse",
            Self::Mixed => "mixed",
            Self::Differs => "differs",
            Self::Better => "better",
            Self::Inconclusive => "inconclusive",
            Self::Withheld => "withheld",
            Self::Equivalent => "equivalent",
            Self::Same => "same",
        })
    }
}

/// What kind of instrument a verdict rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Basis {
    /// One that can tell a right answer from a wrong one.
    Correctness,
    /// Only how like the answers are.
    Likeness,
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Correctness => "correctness",
            Self::Likeness => "likeness",
        })
    }
}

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
    pub fn total(&self) -> u64 {
        self.broke + self.mended + self.unchanged
    }
}
