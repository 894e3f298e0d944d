//! Plots with two axes: estimates along a row of steps, and one score against another.

use maud::{Markup, html};
use reenact_document::inert;

use super::marks::{Point, upright};
use super::scale::{Scale, Unit, length};
use super::sheet::{Sheet, WIDTH};
use super::{Plot, drawing};

/// About how many characters fit along an axis. The style sheet shows the labels for one width.
const AXIS_CHARS: [(&str, usize); 2] = [("narrow", 35), ("wide", 80)];

/// Estimates at evenly spaced steps, such as doses or weeks.
pub struct Chart {
    pub title: String,
    /// What the steps are.
    pub across: String,
    pub steps: Vec<String>,
    pub series: Vec<Series>,
    pub scale: Scale,
    /// How far a band reaches on each side of a line at 0.
    pub margin: Option<f64>,
}

/// A point for each step. The line breaks where there is none.
pub type Series = Vec<Option<Point>>;

impl Chart {
    pub fn draw(&self, description: &str) -> Plot {
        let scale = self.scale;
        let widest = self.steps.iter().map(String::len).max().unwrap_or(0);
        let labels = |class: &str, width: usize| {
            let every = self.steps.len().div_ceil((width / (widest + 1)).max(1));
            let steps = self.steps.iter().enumerate().step_by(every.max(1));
            html! { g class=(class) { @for (at, step) in steps { (tick(&self.x(at, 0.5), step)) } } }
        };
        let marks = |axes: &[(&str, usize)]| {
            html! {
                @if let Some(margin) = self.margin {
                    rect.band y=(scale.y(margin)) width="100%"
                        height=(length(scale.share(margin) - scale.share(-margin))) {}
                    (level("reference", &scale.y(0.0)))
                }
                (levels(scale))
                @for &(class, width) in axes { (labels(class, width)) }
                @for (order, series) in self.series.iter().enumerate() {
                    // Series stand a little apart, so that no interval hides another.
                    (self.line(series, 0.35 + 0.3 * (order as f64 + 0.5) / self.series.len() as f64))
                }
            }
        };
        let axes = [self.across.as_str(), &self.title];
        let drawing = drawing(&self.title, description, &marks(&AXIS_CHARS));
        Plot {
            markup: frame("chart", axes, &drawing),
            sheet: sheet(axes, [WIDTH - 80.0, 220.0], &marks(&AXIS_CHARS[1..])),
        }
    }

    fn x(&self, step: usize, within: f64) -> String {
        length((step as f64 + within) / self.steps.len() as f64)
    }

    fn line(&self, series: &[Option<Point>], within: f64) -> Markup {
        let y = |value| self.scale.y(value);
        html! {
            @for (at, pair) in series.windows(2).enumerate() {
                @if let [Some(from), Some(to)] = pair {
                    line.link x1=(self.x(at, within)) y1=(y(from.value)) x2=(self.x(at + 1, within)) y2=(y(to.value)) {}
                }
            }
            @for (at, point) in series.iter().enumerate() {
                @if let Some(point) = point {
                    @let x = self.x(at, within);
                    g class=(point.tone.class()) {
                        @if let Some([low, high]) = point.interval {
                            line.interval x1=(x) x2=(x) y1=(y(low)) y2=(y(high)) {}
                        }
                        (point.shape.at(&x, &y(point.value)))
                    }
                }
            }
        }
    }
}

/// Pairs of scores from 0 to 1, about the diagonal on which they are equal. `axes` names the one
/// across and the one up, and each point's own value is the one up.
pub fn scatter(axes: [&str; 2], description: &str, points: &[(f64, Point)]) -> Plot {
    let scale = Scale::over([0.0, 1.0], Unit::Score);
    let marks = html! {
        (levels(scale))
        @for (value, label) in scale.ticks() {
            (upright("grid", &scale.x(value)))
            (tick(&scale.x(value), &label))
        }
        line.reference x1="0" y1="100%" x2="100%" y2="0" {}
        @for (across, point) in points {
            g class=(point.tone.class()) { (point.shape.at(&scale.x(*across), &scale.y(point.value))) }
        }
    };
    let title = format!("{} against {}", axes[1], axes[0]);
    Plot {
        markup: frame("chart square", axes, &drawing(&title, description, &marks)),
        sheet: sheet(axes, [340.0, 340.0], &marks),
    }
}

fn sheet([across, up]: [&str; 2], [width, height]: [f64; 2], marks: &Markup) -> Sheet {
    let left = 60.0;
    let mut sheet = Sheet::default();
    sheet.paragraph("group", up);
    sheet.move_down(12.0);
    sheet.area([left, width], height, marks);
    sheet.move_down(height + 30.0);
    let label = sheet.text("across", [left + width / 2.0, width], 0.0, across);
    sheet.move_down(label + 10.0);
    sheet
}

fn frame(class: &str, [across, up]: [&str; 2], drawing: &Markup) -> Markup {
    html! {
        div class=(class) {
            div.group { (inert(up)) }
            div.area { (drawing) }
            div.across { (inert(across)) }
        }
    }
}

fn level(class: &str, y: &str) -> Markup {
    html! { line class=(class) x1="0" x2="100%" y1=(y) y2=(y) {} }
}

fn levels(scale: Scale) -> Markup {
    html! {
        @for (value, label) in scale.ticks() {
            (level("grid", &scale.y(value)))
            text.up x="-10" y=(scale.y(value)) dy="4" { (label) }
        }
    }
}

fn tick(x: &str, label: &str) -> Markup {
    html! { text x=(x) y="100%" dy="22" { (label) } }
}
