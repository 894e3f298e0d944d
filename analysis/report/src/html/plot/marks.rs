//! Shapes and fills. They differ in form as well as colour, so that they survive a grey print.

use maud::{Markup, html};

use super::Key;
use crate::html::tone::{Shape, Tone};

/// An estimate, with its 95% interval if it has one.
#[derive(Clone, Copy)]
pub struct Point {
    pub value: f64,
    pub interval: Option<[f64; 2]>,
    pub shape: Shape,
    pub tone: Tone,
}

impl Point {
    /// A point with no verdict.
    pub fn plain(value: f64, interval: Option<[f64; 2]>) -> Self {
        Self {
            value,
            interval,
            shape: Shape::Dot,
            tone: Tone::Settled,
        }
    }

    /// The same point with the shape and colour of this tone.
    pub fn toned(self, tone: Tone) -> Self {
        Self {
            shape: tone.shape(),
            tone,
            ..self
        }
    }

    /// The figures that an axis must hold.
    pub fn extent(self) -> impl Iterator<Item = f64> {
        self.interval.into_iter().flatten().chain([self.value])
    }
}

#[derive(Clone, Copy)]
pub enum Fill {
    Solid,
    Pale,
    Dark,
    Hatched,
    Dotted,
}

impl Fill {
    /// A bar between two places.
    pub fn bar(self, from: &str, to: &str) -> Markup {
        let class = match self {
            Self::Solid => "bar",
            Self::Pale => "bar pale",
            Self::Dark => "bar dark",
            Self::Hatched => "bar hatched",
            Self::Dotted => "bar dotted",
        };
        across(class, from, to)
    }

    pub fn key(self, name: &str) -> Key {
        key(&self.bar("0", "100%"), name)
    }
}

/// A line along the middle of a row.
pub fn across(class: &str, from: &str, to: &str) -> Markup {
    html! { line class=(class) x1=(from) x2=(to) y1="50%" y2="50%" {} }
}

/// A line from top to bottom.
pub fn upright(class: &str, x: &str) -> Markup {
    html! { line class=(class) x1=(x) x2=(x) y1="0" y2="100%" {} }
}

pub fn band_key(name: &str) -> Key {
    key(&html! { rect.band width="100%" height="100%" {} }, name)
}

/// The key of the dashed line that extends an interval.
pub fn line_key(name: &str) -> Key {
    key(&across("bounds", "0", "100%"), name)
}

fn key(sample: &Markup, name: &str) -> Key {
    (
        html! { svg.sample aria-hidden="true" { (sample) } },
        name.to_owned(),
    )
}

/// The patterns that fills refer to, once for a page.
pub fn patterns() -> Markup {
    html! {
        svg.patterns aria-hidden="true" {
            pattern id="hatched" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)" {
                rect width="5" height="5" {} path d="M0 0h2.5v5h-2.5z" {}
            }
            pattern id="dotted" width="4" height="4" patternUnits="userSpaceOnUse" {
                rect width="4" height="4" {} circle cx="2" cy="2" r="1.2" {}
            }
        }
    }
}
