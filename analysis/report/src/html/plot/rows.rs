//! Named rows along one axis: forest plots, rates with intervals, and stacked bars.

use maud::{Markup, html};
use reenact_document::inert;

use super::marks::{Fill, Point, across, upright};
use super::scale::{Scale, Unit, length};
use super::sheet::{LINE, Sheet, WIDTH, text_width};
use super::{Plot, drawing};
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

    pub fn draw(&self) -> Plot {
        let scale = Scale::over(
            self.all().flat_map(Row::extent).chain(self.reach),
            self.unit,
        );
        let markup = html! {
            div.rows {
                @for group in &self.groups {
                    @if let Some(name) = &group.name { div.group { (inert(name)) } }
                    @for row in &group.rows { (self.row(row, scale)) }
                }
                div.row.axis aria-hidden="true" { div.track { svg { (labels(scale)) } } }
            }
        };
        let sheet = self.sheet(scale);
        Plot { markup, sheet }
    }

    fn row(&self, row: &Row, scale: Scale) -> Markup {
        html! {
            div.row {
                div.name { (inert(&row.name)) }
                @match self.marks(row, scale) {
                    Ok(marks) => { div.track { (drawing(&row.name, &row.figures, &marks)) } }
                    Err(why) => { div.absent { (inert(why)) } }
                }
                div.value { (inert(&row.figures)) }
                div.verdict { @if let Some((tone, word)) = &row.verdict { (tone.badge(word)) } }
            }
        }
    }

    /// What a row draws, or why it draws nothing.
    fn marks<'a>(&self, row: &'a Row, scale: Scale) -> Result<Markup, &'a str> {
        let rules = html! {
            @for (value, _) in scale.ticks() { (upright("grid", &scale.x(value))) }
            @if let Some(value) = self.reference { (upright("reference", &scale.x(value))) }
        };
        match &row.drawing {
            Drawing::Estimate {
                point,
                bounds,
                margin,
            } => Ok(html! {
                @if let Some(margin) = *margin {
                    rect.band x=(scale.x(-margin)) height="100%"
                        width=(length(scale.share(margin) - scale.share(-margin))) {}
                }
                (rules)
                (estimate(*point, *bounds, scale))
            }),
            Drawing::Bars(bars) => Ok(html! {
                (rules)
                @for (fill, [from, to]) in bars { (fill.bar(&scale.x(*from), &scale.x(*to))) }
            }),
            Drawing::Absent(why) => Err(why),
        }
    }

    fn sheet(&self, scale: Scale) -> Sheet {
        const GAP: f64 = 24.0;
        const PADDING: f64 = 6.0;
        let widest = |text: fn(&Row) -> &str| {
            let widths = self.all().map(|row| text_width(&inert(text(row))));
            widths.fold(0.0, f64::max).min(0.26 * WIDTH)
        };
        let names = [0.0, widest(|row| &row.name)];
        let width = widest(|row| row.verdict.as_ref().map_or("", |(_, word)| word));
        let verdicts = [WIDTH - width, width];
        let width = widest(|row| &row.figures);
        let figures = [verdicts[0] - GAP - width, width];
        let track = [names[1] + GAP, figures[0] - names[1] - 2.0 * GAP];

        let mut sheet = Sheet::default();
        for group in &self.groups {
            if let Some(name) = &group.name {
                sheet.move_down(PADDING);
                sheet.paragraph("group", name);
            }
            for row in &group.rows {
                let name = sheet.text("name", names, PADDING, &row.name);
                let height = name.max(sheet.text("note", figures, PADDING, &row.figures));
                if let Some((tone, word)) = &row.verdict {
                    sheet.text(
                        &format!("verdict {}", tone.class()),
                        verdicts,
                        PADDING,
                        word,
                    );
                }
                match self.marks(row, scale) {
                    Ok(marks) => sheet.area(track, height + 2.0 * PADDING, &marks),
                    Err(why) => _ = sheet.text("note", track, PADDING, why),
                }
                sheet.move_down(height + 2.0 * PADDING);
            }
        }
        let axis = html! { line.reference x2="100%" {} (labels(scale)) };
        sheet.area(track, LINE, &axis);
        sheet.move_down(LINE + PADDING);
        sheet
    }
}

fn labels(scale: Scale) -> Markup {
    html! { @for (value, label) in scale.ticks() { text x=(scale.x(value)) y="18" { (label) } } }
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
