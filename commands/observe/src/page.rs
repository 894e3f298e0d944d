//! The page of `reenact observe`: flag rates by group and by week.

use std::cmp::Reverse;

use jiff::ToSpan;
use jiff::civil::Date;
use reenact_document::{Block, counted, out_of};
use reenact_report::html::{
    self, Chart, Page, Placed, Point, Row, Rows, Scale, Series, Shape, Tile, Tone, Unit, figure,
};

use crate::layout::{document, rate_cells};
use crate::result::{Group, Observation, Slice};
use crate::sentences::rate;

const MOST_WEEKS: usize = 26;
const STYLES: [(Shape, Tone); 4] = [
    (Shape::Ring, Tone::Muted),
    (Shape::Dot, Tone::Settled),
    (Shape::Diamond, Tone::Unsure),
    (Shape::Cross, Tone::Muted),
];

/// An observation's page.
pub fn observation_page(observation: &Observation) -> String {
    let mut document = document(observation);
    document
        .blocks
        .insert(0, Block::Title(format!("Flags by {}", observation.by)));
    let page = Page {
        kind: Some("Observation"),
        tiles: main_groups(observation)
            .into_iter()
            .map(|group| tile(&group.flags))
            .collect(),
        plots: [rates(observation), weeks(observation)]
            .into_iter()
            .flatten()
            .collect(),
        ..Page::default()
    };
    page.write(&document)
}

/// The two groups that are compared, or else the largest few.
fn main_groups(observation: &Observation) -> Vec<&Group> {
    let mut groups: Vec<&Group> = observation.groups.iter().collect();
    match &observation.comparison {
        Some(pair) => {
            groups.retain(|group| [&pair.baseline, &pair.candidate].contains(&&group.flags.name));
            groups.sort_by_key(|group| group.flags.name != pair.baseline);
        }
        None => groups.sort_by_key(|group| Reverse(group.flags.events)),
    }
    groups.truncate(STYLES.len());
    groups
}

fn tile(flags: &Slice) -> Tile {
    Tile {
        name: flags.name.clone(),
        value: flags.rate.map_or_else(|| "Unknown".to_owned(), rate),
        detail: format!("{} flagged", out_of(flags.corrected, flags.rated)),
        tone: None,
        section: "Flags",
    }
}

fn point(flags: &Slice) -> Option<Point> {
    Some(Point::plain(
        flags.rate?,
        flags.low.zip(flags.high).map(Into::into),
    ))
}

fn figures(flags: &Slice) -> String {
    let [_, with_interval] = rate_cells(flags);
    with_interval
}

fn rates(observation: &Observation) -> Option<Placed> {
    let rows = observation
        .groups
        .iter()
        .map(|Group { flags, .. }| match point(flags) {
            Some(point) => Row::new(&flags.name, point.into(), figures(flags)),
            None => Row::absent(&flags.name, "unknown"),
        });
    let rows = Rows {
        groups: html::Group::only(rows),
        unit: Unit::Percent,
        reach: [0.0, 0.01],
        reference: None,
    };
    let plot = figure(
        "The share of answers flagged",
        "Each line is a 95% interval.",
        &[],
        &rows.draw(),
    );
    rows.draws().then(|| Placed::above("Flags", plot))
}

fn weeks(observation: &Observation) -> Option<Placed> {
    let groups = main_groups(observation);
    let rated = groups
        .iter()
        .flat_map(|group| &group.weeks)
        .filter(|week| week.rate.is_some());
    let mondays: Vec<Date> = rated.filter_map(|week| week.name.parse().ok()).collect();
    let (first, last) = (mondays.iter().min()?, mondays.iter().max()?);
    // Weeks with no events keep their place, so that the axis is time.
    let steps = last
        .series((-1).week())
        .take_while(|monday| monday >= first)
        .take(MOST_WEEKS);
    let mut steps: Vec<String> = steps.map(|monday| monday.to_string()).collect();
    steps.reverse();

    let (mut series, mut keys, mut words) = (Vec::<Series>::new(), Vec::new(), Vec::new());
    for (group, (shape, tone)) in groups.iter().zip(STYLES) {
        let name = &group.flags.name;
        let mut points = Vec::new();
        for step in &steps {
            let week = group.weeks.iter().find(|week| week.name == *step);
            words.extend(week.map(|week| format!("{name}, {step}: {}", figures(week))));
            points.push(week.and_then(point).map(|point| Point {
                shape,
                tone,
                ..point
            }));
        }
        series.push(points);
        keys.push((shape.icon(tone), name.clone()));
    }
    let mut description =
        "Each line is a 95% interval. A week with no rated events has no mark.".to_owned();
    if steps.first() != Some(&first.to_string()) {
        description += &format!(" Only the last {MOST_WEEKS} weeks are drawn.");
    }
    if let left_out @ 1.. = observation.groups.len() - groups.len() {
        description += &format!(
            " The plot leaves out {}.",
            counted(left_out as u64, "other group")
        );
    }
    let extent = series
        .iter()
        .flatten()
        .flatten()
        .flat_map(|point| point.extent());
    let chart = Chart {
        title: "Flagged".into(),
        across: "Week, from Monday".into(),
        scale: Scale::over(extent.chain([0.0, 0.01]), Unit::Percent),
        steps,
        series,
        margin: None,
    };
    let plot = figure(
        "Week by week",
        &description,
        &keys,
        &chart.draw(&words.join("; ")),
    );
    Some(Placed::folding("Flags by week", plot))
}
