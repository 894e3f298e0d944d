//! How an outcome is marked: by a word, a shape and a colour together.

use maud::{Markup, html};
use reenact_analysis::Finding;

use super::plot::marks::Shape;

/// What an outcome means for the reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Bad,
    Good,
    Settled,
    Unsure,
    Muted,
}

impl Tone {
    /// The tone of a table's word for an outcome, as in `worse, within the margin`.
    pub fn of_outcome(text: &str) -> Option<Self> {
        let word = text.split([' ', ',']).next()?.to_lowercase();
        Some(match word.as_str() {
            "worse" | "mixed" | "fail" | "fails" | "failed" => Self::Bad,
            "better" | "pass" | "passes" | "passed" => Self::Good,
            "equivalent" | "same" => Self::Settled,
            "inconclusive" | "differs" | "warn" | "undecided" | "unproven" => Self::Unsure,
            "withheld" => Self::Muted,
            _ => return None,
        })
    }

    pub fn class(self) -> &'static str {
        match self {
            Self::Bad => "bad",
            Self::Good => "good",
            Self::Settled => "settled",
            Self::Unsure => "unsure",
            Self::Muted => "muted",
        }
    }

    pub fn shape(self) -> Shape {
        match self {
            Self::Bad => Shape::Down,
            Self::Good => Shape::Up,
            Self::Settled => Shape::Square,
            Self::Unsure => Shape::Ring,
            Self::Muted => Shape::Cross,
        }
    }

    pub fn badge(self, word: &str) -> Markup {
        html! { span class={ "badge " (self.class()) } { (self.shape().icon(self)) (word) } }
    }
}

impl From<Finding> for Tone {
    fn from(finding: Finding) -> Self {
        match finding {
            Finding::Worse => Self::Bad,
            Finding::Better => Self::Good,
            Finding::Equivalent => Self::Settled,
            Finding::Withheld => Self::Muted,
            _ => Self::Unsure,
        }
    }
}
