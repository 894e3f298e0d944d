//! Plots, as inline SVG with no script.
//!
//! Places are percentages and sizes are pixels, so a plot stretches to any width while its text and
//! marks keep their size. Names are HTML beside the drawing, where the browser can wrap them.

mod bars;
mod chart;
mod marks;
mod rows;
mod scale;

use maud::{Markup, html};

pub(super) use bars::{Bar, panels};
pub(super) use chart::{Chart, Series, scatter};
pub(super) use marks::{Fill, Point, Shape, band_key, line_key, patterns};
pub(super) use rows::{Drawing, Group, Row, Rows};
pub(super) use scale::{Scale, Unit};

use crate::render::inert;

/// A sample of a mark, and what it stands for.
pub(super) type Key = (Markup, String);

/// A plot with its title, its key, and the words that say how to read it.
pub(super) fn figure(title: &str, description: &str, keys: &[Key], plot: &Markup) -> Markup {
    html! {
        figure.plot {
            figcaption { b { (inert(title)) } " " span { (super::blocks::prose(&inert(description))) } }
            (plot)
            @if !keys.is_empty() {
                ul.keys { @for (sample, name) in keys { li { (sample) span { (inert(name)) } } } }
            }
        }
    }
}

/// A drawing that fills its box, named and described for those who cannot see it.
fn drawing(title: &str, description: &str, marks: &Markup) -> Markup {
    html! {
        svg role="img" { title { (inert(title)) } desc { (inert(description)) } (marks) }
    }
}
