//! Named rows along one axis: forest plots, rates with intervals, and stacked bars.

use maud::{Markup, html};
use reenact_document::inert;

use super::drawing;
use super::marks::{Fill, Point, across, upright};
use super::scale::{Scale, Unit, length};
use crate::html::tone::Tone;

pub struct Rows {
    pub groups: Vec<Group>,
    pub unit: Unit,
    /// Values that the axis always includes.
    pub reach: [f64; 2],
    /// Where a line is drawn through every row.
    pub reference: Option<f64>,
}

pub struct Group {
    pub name: Option<String>,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub name: String,
    pub drawing: Drawing,
    /// What is drawn, in figures.
    pub figures: String,
    pub verdict: Option<(Tone, String)>,
}

pub enum Drawing {
    Estimate {
        point: Point,
        /// A wider interval, dashed.
        bounds: Option<[f64; 2]>,
        /// How far a band reaches on each side of 0.
        margin: Option<f64>,
    },
    /// Bars, each from one value to another.
    Bars(Vec<(Fill, [f64; 2])>),
    /// Why there is nothing to draw.
    Absent(String),
}

impl Row {
    pub fn new(name: impl Into<String>, drawing: Drawing, figures: String) -> Self {
        Self {
            name: name.into(),
            drawing,
            figures,
            verdict: None,
        }
    }

    /// A row that says why it is empty.
    pub fn absent(name: impl Into<String>, why: &str) -> Self {
        Self::new(name, Drawing::Absent(why.to_owned()), String::new())
    }

    fn extent(&self) -> Vec<f64> {
        match &self.drawing {
            Drawing::Estimate {
                point,
                bounds,
                margin,
            } => {
                // A band that filled the axis would not show where it ends.
                let band = margin.map(|margin| [-1.1 * margin, 1.1 * margin]);
                point
                    .extent()
                    .chain([*bounds, band].into_iter().flatten().flatten())
                    .collect()
            }
            Drawing::Bars(bars) => bars.iter().flat_map(|(_, ends)| *ends).collect(),
            Drawing::Absent(_) => Vec::new(),
        }
    }
}

impl From<Point> for Drawing {
    fn from(point: Point) -> Self {
        Self::Estimate {
            point,
            bounds: None,
            margin: None,
        }
    }
}

impl Group {
    /// The only group of a plot, which needs no name.
    pub fn only(rows: impl IntoIterator<Item = Row>) -> Vec<Self> {
        vec![Self {
            name: None,
            rows: rows.into_iter().collect(),
        }]
    }
}

impl Rows {
    pub fn all(&self) -> impl Iterator<Item = &Row> {
        self.groups.iter().flat_map(|group| &group.rows)
    }

    /// Whether any row has something to draw.
    pub fn draws(&self) -> bool {
        self.all()
            .any(|row| !matches!(row.drawing, Drawing::Absent(_)))
    }

    pub fn draw(&self) -> Markup {
        let scale = Scale::over(
            self.all().flat_map(Row::extent).chain(self.reach),
            self.unit,
        );
        html! {
            div.rows {
                @for group in &self.groups {
                    @if let Some(name) = &group.name { div.group { (inert(name)) } }
                    @for row in &group.rows { (self.row(row, scale)) }
                }
                div.row.axis aria-hidden="true" {
                    div.track { svg {
                        @for (value, label) in scale.ticks() { text x=(scale.x(value)) y="18" { (label) } }
                    } }
                }
            }
        }
    }

    fn row(&self, row: &Row, scale: Scale) -> Markup {
        let rules = html! {
            @for (value, _) in scale.ticks() { (upright("grid", &scale.x(value))) }
            @if let Some(value) = self.reference { (upright("reference", &scale.x(value))) }
        };
        let track =
            |marks: Markup| html! { div.track { (drawing(&row.name, &row.figures, &marks)) } };
        html! {
            div.row {
                div.name { (inert(&row.name)) }
                @match &row.drawing {
                    Drawing::Estimate { point, bounds, margin } => {
                        (track(html! {
                            @if let Some(margin) = *margin {
                                rect.band x=(scale.x(-margin)) height="100%"
                                    width=(length(scale.share(margin) - scale.share(-margin))) {}
                            }
                            (rules)
                            (estimate(*point, *bounds, scale))
                        }))
                    }
                    Drawing::Bars(bars) => {
                        (track(html! {
                            (rules)
                            @for (fill, [from, to]) in bars { (fill.bar(&scale.x(*from), &scale.x(*to))) }
                        }))
                    }
                    Drawing::Absent(why) => { div.absent { (inert(why)) } }
                }
                div.value { (inert(&row.figures)) }
                div.verdict { @if let Some((tone, word)) = &row.verdict { (tone.badge(word)) } }
            }
        }
    }
}

fn estimate(point: Point, bounds: Option<[f64; 2]>, scale: Scale) -> Markup {
    html! {
        g class=(point.tone.class()) {
            @for (class, ends) in [("bounds", bounds), ("interval", point.interval)] {
                @if let Some([low, high]) = ends { (across(class, &scale.x(low), &scale.x(high))) }
            }
            (point.shape.at(&scale.x(point.value), "50%"))
        }
    }
}
