//! Plots, as inline SVG with no script.
//!
//! Positions are percentages and sizes are pixels, so a plot stretches to any width while its text
//! and marks keep their size. Names are HTML beside the drawing, where the browser can wrap them.

pub(crate) mod bars;
pub(crate) mod chart;
pub(crate) mod marks;
pub(crate) mod rows;
pub(crate) mod scale;

use maud::{Markup, html};
use reenact_document::inert;

use super::blocks;

/// A sample of a mark, and what it stands for.
pub type Key = (Markup, String);

/// A plot with its title, its key, and the words that say how to read it.
pub fn figure(title: &str, description: &str, keys: &[Key], plot: &Markup) -> Markup {
    html! {
        figure.plot {
            figcaption { b { (inert(title)) } " " span { (blocks::prose(&inert(description))) } }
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
