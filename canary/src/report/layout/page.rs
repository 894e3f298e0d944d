//! The page of `reenact canary report`: the verdict, and the rise in flags beside the margin.

use reenact_document::out_of;
use reenact_observe::rate;
use reenact_report::html::{
    Group, Page, Placed, Point, Row, Rows, Tile, Tone, Unit, figure, is_regression,
};
use reenact_stats::share;

use super::document;
use crate::decision::result::Verdict;
use crate::report::content::{Report, SplitReport};
use crate::report::phrases::signed_points;

pub fn canary_page(report: &Report) -> String {
    let split = report.split.iter();
    let shadow = report.shadow.as_ref();
    let shadow = shadow.and_then(|shadow| shadow.summary.as_ref());
    let page = Page {
        kind: Some("Canary"),
        tiles: split
            .clone()
            .flat_map(|split| tiles(report, split))
            .collect(),
        plots: split
            .filter_map(|split| rise(report.verdict, split))
            .collect(),
        is_regression: report.verdict == Verdict::RollBack || shadow.is_some_and(is_regression),
        ..Page::default()
    };
    page.write(&document(report))
}

fn tiles(report: &Report, split: &SplitReport) -> Vec<Tile> {
    let arms = [
        (Some(&report.incumbent), split.evidence.incumbent),
        (report.candidate.as_ref(), split.evidence.candidate),
    ];
    let tiles = arms.into_iter().filter_map(|(name, units)| {
        Some(Tile {
            name: name?.clone(),
            value: rate(share(units.flagged, units.counted)?),
            detail: format!(
                "{} {}s flagged",
                out_of(units.flagged, units.counted),
                split.by
            ),
            tone: None,
            section: "Flags",
        })
    });
    tiles.collect()
}

fn rise(verdict: Verdict, split: &SplitReport) -> Option<Placed> {
    let (rise, margin) = (split.evidence.difference?, split.evidence.margin);
    let tone = match verdict {
        Verdict::RollBack => Tone::Bad,
        Verdict::Promote => Tone::Settled,
        Verdict::KeepGoing => Tone::Unsure,
    };
    let point = Point::plain(rise.estimate, Some([rise.low, rise.high])).toned(tone);
    let [estimate, low, high] = [rise.estimate, rise.low, rise.high].map(signed_points);
    let figures = format!("{estimate} [{low}, {high}]");
    let rows = Rows {
        groups: Group::only([Row::new("candidate", point.into(), figures)]),
        unit: Unit::Points,
        reach: [0.0, 1.1 * margin],
        reference: Some(margin),
    };
    let plot = figure(
        &format!("The rise in the share of {}s flagged, in points", split.by),
        "The upright line is the margin. To promote, the whole 95% interval must be to its left.",
        &[],
        &rows.draw(),
    );
    Some(Placed::above("Flags", plot))
}
