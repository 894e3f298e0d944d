//! How an outcome is marked: by a word, a shape and a colour together.

use maud::{Markup, html};
use reenact_analysis::Finding;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Dot,
    Diamond,
    Square,
    Up,
    Down,
    Ring,
    Cross,
}

impl Shape {
    fn path(self) -> Markup {
        const CIRCLE: &str = "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0z";
        let (outline, class) = match self {
            Self::Dot => (CIRCLE, "solid"),
            Self::Diamond => ("M0-7l7 7-7 7-7-7z", "solid"),
            Self::Square => ("M-5-5h10v10h-10z", "solid"),
            Self::Up => ("M0-7l7 12h-14z", "solid"),
            Self::Down => ("M0 7l7-12h-14z", "solid"),
            Self::Ring => (CIRCLE, "hollow"),
            Self::Cross => ("M-4-4l8 8m0-8l-8 8", "hollow"),
        };
        html! { path class=(class) d=(outline) {} }
    }

    pub fn at(self, x: &str, y: &str) -> Markup {
        html! { svg.mark x=(x) y=(y) { (self.path()) } }
    }

    /// The shape alone, for a key or a badge.
    pub fn icon(self, tone: Tone) -> Markup {
        html! {
            svg class={ "icon " (tone.class()) } viewBox="-8 -8 16 16" aria-hidden="true" { (self.path()) }
        }
    }
}
