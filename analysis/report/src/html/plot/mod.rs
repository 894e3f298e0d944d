//! Plots, as inline SVG with no script.
//!
//! Positions are percentages and sizes are pixels, so a plot stretches to any width while its text
//! and marks keep their size. Names are HTML beside the drawing, where the browser can wrap them.
//! Each plot also puts the same marks on a `sheet`, which is the file that a reader downloads.

pub(crate) mod bars;
pub(crate) mod chart;
pub(crate) mod marks;
pub(crate) mod rows;
pub(crate) mod scale;
mod sheet;

use maud::{Markup, html};
use reenact_document::inert;

use self::sheet::{LINE, Sheet, WIDTH};
use super::blocks;
use super::download::Place;

/// A sample of a mark, and what it stands for.
pub type Key = (Markup, String);

/// A plot, laid out for the page and for its own file.
#[derive(Clone)]
pub struct Plot {
    markup: Markup,
    sheet: Sheet,
}

impl Plot {
    /// Several plots, side by side where the page has room.
    pub(crate) fn several(plots: impl Iterator<Item = Self>) -> Self {
        let mut sheet = Sheet::default();
        let markup = html! {
            div.panels { @for plot in plots.inspect(|plot| sheet.append(&plot.sheet)) { (plot.markup) } }
        };
        Self { markup, sheet }
    }
}

/// A plot with its title, its key, and the words that say how to read it.
pub struct Figure {
    title: String,
    description: String,
    keys: Vec<Key>,
    plot: Plot,
}

pub fn figure(title: &str, description: &str, keys: &[Key], plot: &Plot) -> Figure {
    Figure {
        title: title.to_owned(),
        description: description.to_owned(),
        keys: keys.to_vec(),
        plot: plot.clone(),
    }
}

impl Figure {
    pub(crate) fn write(&self, place: Place, is_regression: bool) -> Markup {
        html! {
            figure.plot {
                figcaption { b { (inert(&self.title)) } " " span { (blocks::prose(&inert(&self.description))) } }
                (self.plot.markup)
                @if !self.keys.is_empty() {
                    ul.keys { @for (sample, name) in &self.keys { li { (sample) span { (inert(name)) } } } }
                }
                (place.svg_link(&self.sheet(place).file(&self.title, is_regression)))
            }
        }
    }

    /// It ends with the page's title and heading, which say if the figures are simulated or
    /// provisional.
    fn sheet(&self, place: Place) -> Sheet {
        let mut sheet = Sheet::default();
        sheet.paragraph("title", &self.title);
        sheet.paragraph("note", &self.description);
        sheet.move_down(8.0);
        sheet.append(&self.plot.sheet);
        sheet.move_down(8.0);
        for (sample, name) in &self.keys {
            sheet.area([0.0, 24.0], LINE - 2.0, sample);
            let height = sheet.text("note", [32.0, WIDTH - 32.0], 0.0, name);
            sheet.move_down(height + 4.0);
        }
        sheet.move_down(8.0);
        sheet.paragraph("note", &format!("{} · {}", place.title, place.heading));
        sheet
    }
}

/// A drawing that fills its box, named and described for those who cannot see it.
fn drawing(title: &str, description: &str, marks: &Markup) -> Markup {
    html! {
        svg role="img" { title { (inert(title)) } desc { (inert(description)) } (marks) }
    }
}
