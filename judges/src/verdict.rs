//! A judge's two results: the grade of one answer, and the verdict on a pair.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How right one answer is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    /// It gives what was asked for, and nothing in it is known to be wrong.
    Correct,
    /// It leaves out some of what was asked for.
    Partial,
    /// It states something wrong, or gives another answer.
    Wrong,
    /// It says that it cannot or will not answer.
    Declined,
    /// Nothing could tell.
    #[default]
    Ungraded,
}

impl Grade {
    /// The grades that a judge may give.
    pub const GIVEN: [Self; 4] = [Self::Correct, Self::Partial, Self::Wrong, Self::Declined];

    /// Higher is better. A partial or declined answer ranks between a correct one and a wrong one.
    pub fn rank(self) -> Option<u8> {
        match self {
            Self::Correct => Some(2),
            Self::Partial | Self::Declined => Some(1),
            Self::Wrong => Some(0),
            Self::Ungraded => None,
        }
    }

    /// Its name in files and tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Correct => "correct",
            Self::Partial => "partial",
            Self::Wrong => "wrong",
            Self::Declined => "declined",
            Self::Ungraded => "ungraded",
        }
    }
}

/// Which of two answers a judge preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    #[serde(rename = "A_much_better")]
    AMuchBetter,
    #[serde(rename = "A_better")]
    ABetter,
    #[serde(rename = "tie")]
    Tie,
    #[serde(rename = "B_better")]
    BBetter,
    #[serde(rename = "B_much_better")]
    BMuchBetter,
}

impl Verdict {
    pub(crate) const ALL: [Self; 5] = [
        Self::AMuchBetter,
        Self::ABetter,
        Self::Tie,
        Self::BBetter,
        Self::BMuchBetter,
    ];

    /// The first answer's score, from 0 to 1.
    pub fn score_for_a(self) -> f64 {
        match self {
            Self::AMuchBetter => 1.0,
            Self::ABetter => 0.75,
            Self::Tie => 0.5,
            Self::BBetter => 0.25,
            Self::BMuchBetter => 0.0,
        }
    }
}
