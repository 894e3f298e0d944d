//! A verdict with its grounds, or the reason why there is none.

use reenact_records::{Basis, Verdict};

/// The name that stands for people's marks among the instruments that decided.
pub const MARKS: &str = "marks";

/// A verdict, and what it rests on.
#[derive(Clone, Debug)]
pub struct Conclusion {
    pub verdict: Verdict,
    pub basis: Basis,
    /// The instruments that decided, with those that found harm first.
    pub by: Vec<String>,
    /// Set if it is `inconclusive` or `withheld`, or `better` on only a part of the answers.
    pub doubt: Option<Doubt>,
}

impl Conclusion {
    pub fn new(verdict: Verdict, basis: Basis, by: Vec<String>) -> Self {
        Self {
            verdict,
            basis,
            by,
            doubt: None,
        }
    }

    pub fn open(basis: Basis, doubt: Doubt) -> Self {
        Self {
            doubt: Some(doubt),
            ..Self::new(Verdict::Inconclusive, basis, Vec::new())
        }
    }
}

/// Why there is no verdict to act on.
#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    Withheld(String),
    NothingScored,
    /// Even a total loss could be chance.
    TooFew,
    /// Whether there is a loss depends on how the unscored trials would have scored.
    MayBeLost,
    /// The unscored trials alone keep the change from being bounded.
    Unscored,
    /// The judge caught only this share of the small errors.
    Misses(f64),
    /// The judge goes by position, or was left nothing to score.
    Judge,
    AddedClaims,
    /// Over the margin's share of answers have no grade, and answers changed.
    PartlyGraded,
    /// Many answers broke and as many were mended, which a redraw might do too.
    Turnover,
    /// Answers changed no more than in a redraw, but too many to call them the same.
    NoisyRedraw,
    /// The rows are of a method that did not compare what answers say.
    OlderMethod,
    /// About so many more events would settle it, if any number would.
    Open(Option<u64>),
}
