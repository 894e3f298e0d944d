//! Forest plots: of the findings, of each instrument's attribution, and of the slices.

use reenact_analysis::{Attribution, Contrast, Finding, Metric, Slice, Summary, reported};
use reenact_document::{gather, out_of};
use reenact_records::Against;

use super::margins::margin_key;
use crate::html::page::Placed;
use crate::html::plot::marks::{Point, line_key};
use crate::html::plot::rows::{Drawing, Group, Row, Rows};
use crate::html::plot::scale::Unit;
use crate::html::plot::{Figure, Key, figure};
use crate::tables::effects::findings_heading;
use crate::words::{provisional, title};

/// The most slices that are plotted. The table has them all.
const MOST_SLICES: usize = 40;
const READING: &str =
    "Each line is a 95% interval. Left of zero is worse, except for wrong answers.";

/// The effect of a variant, a factor or a slice.
#[derive(Clone, Copy)]
pub struct Estimate {
    effect: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
    bounds: Option<[f64; 2]>,
    pub finding: Option<Finding>,
}

/// These types have the same fields, but share no type because `summary.json` keeps them flat.
macro_rules! estimate_from {
    ($($figures:ty),*) => {$(
        impl From<&$figures> for Estimate {
            fn from(of: &$figures) -> Self {
                Self {
                    effect: of.effect,
                    low: of.low,
                    high: of.high,
                    bounds: of.interval_bounds,
                    finding: of.finding,
                }
            }
        }
    )*};
}

estimate_from!(Metric, Contrast);

impl Estimate {
    /// What to draw, or why nothing may be.
    pub fn point(self) -> Result<Point, &'static str> {
        match (self.finding, self.effect) {
            (Some(Finding::Withheld), _) => Err("not a result"),
            (Some(finding), Some(effect)) => {
                let interval = self.low.zip(self.high).map(<[f64; 2]>::from);
                Ok(Point::plain(effect, interval).toned(finding.into()))
            }
            _ => Err("not measured"),
        }
    }

    pub fn figures(self) -> String {
        reenact_document::effect(self.effect, self.low, self.high)
    }

    fn row(self, name: String, margin: f64) -> Row {
        let row = match self.point() {
            Ok(point) => {
                let drawing = Drawing::Estimate {
                    point,
                    bounds: self.bounds,
                    margin: Some(margin),
                };
                Row::new(name, drawing, self.figures())
            }
            Err(why) => Row::absent(name, why),
        };
        let verdict = self
            .finding
            .map(|finding| (finding.into(), finding.to_string()));
        Row { verdict, ..row }
    }
}

/// There is no plot if there is nothing to draw.
fn forest(title: &str, description: &str, band: Key, groups: Vec<Group>) -> Option<Figure> {
    let rows = Rows {
        groups,
        unit: Unit::Difference,
        reach: [0.0; 2],
        reference: Some(0.0),
    };
    let mut keys = vec![band];
    let has_bounds =
        |row: &Row| matches!(row.drawing, Drawing::Estimate { bounds, .. } if bounds.is_some());
    if rows.all().any(has_bounds) {
        keys.push(line_key("the interval, allowing for unscored trials"));
    }
    rows.draws()
        .then(|| figure(title, description, &keys, &rows.draw()))
}

pub fn findings(summary: &Summary) -> Option<Placed> {
    let arms: Vec<_> = summary.variants().filter(|arm| arm.trials() > 0).collect();
    let is_alone = arms.len() == 1;
    let rows = arms.iter().flat_map(|arm| {
        arm.findings().into_iter().map(move |(name, metric)| {
            let instrument = match metric.against {
                Some(Against::Logged) => format!("{name} (against the log)"),
                _ => name.to_owned(),
            };
            let (group, row) = match is_alone {
                true => (arm.label(), instrument),
                false => (instrument, arm.label()),
            };
            (
                group,
                Estimate::from(metric).row(row, summary.margin_of(name)),
            )
        })
    });
    let title = format!("Effects against {}", summary.control());
    let instruments = arms.iter().flat_map(|arm| arm.findings());
    let band = margin_key(instruments.map(|(name, _)| (summary, name)));
    let heading = findings_heading(summary);
    Some(Placed::folding(
        heading,
        forest(&title, READING, band, groups(rows))?,
    ))
}

/// The findings of several runs, each against its own control.
pub fn findings_of_runs(runs: &[(&str, &Summary)]) -> Option<Placed> {
    let (mut rows, mut instruments) = (Vec::new(), Vec::new());
    for &(run, summary) in runs {
        for arm in summary.variants().filter(|arm| arm.trials() > 0) {
            let run = title(run, summary) + provisional(summary, None);
            for (name, metric) in arm.findings() {
                let row = Estimate::from(metric).row(name.into(), summary.margin_of(name));
                rows.push((format!("{run}: {}", arm.label()), row));
                instruments.push((summary, name));
            }
        }
    }
    let title = "Effects against each run's own control";
    let plot = forest(
        title,
        READING,
        margin_key(instruments),
        groups(rows.into_iter()),
    )?;
    Some(Placed::folding("Findings", plot))
}

fn groups(rows: impl Iterator<Item = (String, Row)>) -> Vec<Group> {
    let groups = gather(rows).into_iter();
    groups
        .map(|(name, rows)| Group {
            name: Some(name),
            rows,
        })
        .collect()
}

pub fn attribution(summary: &Summary) -> impl Iterator<Item = Placed> {
    let splits = summary.attribution.iter().flat_map(reported);
    splits.filter_map(|(name, split)| {
        let plot = attribution_figure(summary, name, split)?;
        Some(Placed::folding(format!("Attribution: {name}"), plot))
    })
}

pub fn attribution_figure(summary: &Summary, name: &str, split: &Attribution) -> Option<Figure> {
    if split.total.is_withheld() {
        return None;
    }
    let row = |group: &str, part: String, of: &Contrast| {
        let row = Estimate::from(of).row(part, summary.margin_of(name));
        (group.to_owned(), row)
    };
    let total = row("The change", "all together".into(), &split.total);
    let factors = (split.factors.iter())
        .map(|factor| row("Each factor's part", factor.name.clone(), &factor.contrast));
    let pairs = (split.interactions.iter())
        .map(|pair| row("Interactions", pair.names.join(" × "), &pair.contrast));
    let rows = groups([total].into_iter().chain(factors).chain(pairs));
    let description = "The factors' parts add up to the change. Each line is a 95% interval.";
    let band = margin_key([(summary, name)]);
    forest(&format!("What moved {name}"), description, band, rows)
}

pub fn slices(summary: &Summary) -> Option<Placed> {
    let mut shown: Vec<(usize, &Slice)> = summary.slices.iter().enumerate().collect();
    shown.sort_by_key(|(_, slice)| match slice.finding {
        Finding::Worse => 0,
        Finding::Better => 1,
        Finding::Withheld => 3,
        _ => 2,
    });
    shown.truncate(MOST_SLICES);
    shown.sort_by_key(|(at, _)| *at);
    let mut description = "Each line is a 95% interval.".to_owned();
    if shown.len() < summary.slices.len() {
        let drawn = out_of(shown.len() as u64, summary.slices.len() as u64);
        description += &format!(" {drawn} are drawn, those that moved before the others.");
    }
    let band = margin_key(shown.iter().map(|(_, slice)| (summary, &*slice.instrument)));
    let rows = shown.into_iter().map(|(_, slice)| {
        let row =
            Estimate::from(&slice.metric()).row(slice.name(), summary.margin_of(&slice.instrument));
        (format!("{}: {}", slice.arm, slice.instrument), row)
    });
    let title = format!("Effects against {}, by label", summary.control());
    Some(Placed::folding(
        "Slices (exploratory)",
        forest(&title, &description, band, groups(rows))?,
    ))
}
