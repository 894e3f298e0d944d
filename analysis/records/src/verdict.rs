//! The verdicts that a variant can get, and what they can rest on.

use std::fmt;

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
    #[doc(hidden)]
    pub fn shows_harm(self) -> bool {
        matches!(self, Self::Worse | Self::Mixed)
    }

    /// Whether it shows that the variant does no harm past the margin.
    #[doc(hidden)]
    pub fn clears(self) -> bool {
        matches!(self, Self::Better | Self::Equivalent | Self::Same)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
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
        self.serialize(f)
    }
}
