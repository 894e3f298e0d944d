//! The page of `reenact calibrate`: each judge's accuracy, position bias and standing.

use reenact_document::{Block, grouped, percent};
use reenact_report::html::{
    Drawing, Fill, Group, Page, Placed, Point, Row, Rows, Tone, Unit, figure,
};

use crate::layout::{corrupted, document, ranged, share, standing, tenths};
use crate::result::{Calibration, Estimate, JudgeResult};
use crate::sentences::advice;

const ACCURACY: &str = "Accuracy";
const CHOICE: &str = "Which to use";

/// A calibration as an HTML page. It opens with the choice of judge, which the terminal prints
/// last.
pub fn calibration_page(calibration: &Calibration) -> String {
    let mut document = document(calibration);
    let blocks = &mut document.blocks;
    let first = blocks
        .iter()
        .position(|block| matches!(block, Block::Table(_)));
    let choice = blocks
        .iter()
        .position(|block| *block == Block::Heading(CHOICE.into()));
    if let Some((first, choice)) = first.zip(choice) {
        let mut moved = blocks.split_off(choice);
        moved.push(Block::Heading(ACCURACY.into()));
        blocks.splice(first..first, moved);
    }
    blocks.insert(1, Block::Paragraph(advice(calibration)));
    let judges = &calibration.judges;
    let plots = [
        accuracy(judges),
        position(judges),
        sensitivity(judges),
        standings(calibration),
    ];
    let page = Page {
        kind: Some("Calibration"),
        plots: plots.into_iter().flatten().collect(),
        ..Page::default()
    };
    page.write(&document)
}

fn shares(groups: Vec<Group>, reference: Option<f64>) -> Rows {
    Rows {
        groups,
        unit: Unit::Percent,
        reach: [0.0, 1.0],
        reference,
    }
}

fn point(estimate: Estimate) -> Point {
    Point::plain(estimate.value, Some([estimate.low, estimate.high]))
}

fn accuracy(judges: &[JudgeResult]) -> Option<Placed> {
    let rows = judges.iter().map(|judge| match judge.accuracy {
        Some(value) => {
            let interval = judge.accuracy_interval;
            Row::new(
                &judge.name,
                Point::plain(value, interval).into(),
                ranged(Some(value), interval, tenths),
            )
        }
        None => Row::absent(&judge.name, "unknown"),
    });
    let rows = shares(Group::only(rows), None);
    let description =
        "The share of verdicts, in both orders, that equal the label. Each line is a 95% interval.";
    let plot = figure(
        "How often each judge is right",
        description,
        &[],
        &rows.draw(),
    );
    rows.draws().then(|| Placed::above(ACCURACY, plot))
}

fn position(judges: &[JudgeResult]) -> Option<Placed> {
    let rows = judges.iter().map(|judge| {
        if judge.unscored >= judge.pairs {
            return Row::absent(&judge.name, "unknown");
        }
        let bars = vec![
            (Fill::Pale, [-(judge.first as f64), 0.0]),
            (Fill::Dark, [0.0, judge.second as f64]),
        ];
        let [first, second, pairs] = [judge.first, judge.second, judge.pairs].map(grouped);
        Row::new(
            &judge.name,
            Drawing::Bars(bars),
            format!("{first} first, {second} second, of {pairs}"),
        )
    });
    // The axis spans all the pairs, so that a few do not look like many.
    let most = judges.iter().map(|judge| judge.pairs).max()? as f64;
    let rows = Rows {
        groups: Group::only(rows),
        unit: Unit::Count,
        reach: [-most, most],
        reference: Some(0.0),
    };
    let keys = [
        Fill::Pale.key("the first won both times"),
        Fill::Dark.key("the second won both times"),
    ];
    let description = "Pairs in which the verdict followed the position when the answers were swapped. \
                       Bars of like length are noise, and one long bar is bias.";
    let plot = figure("Position bias", description, &keys, &rows.draw());
    rows.draws()
        .then(|| Placed::above("Position and repeats", plot))
}

fn sensitivity(judges: &[JudgeResult]) -> Option<Placed> {
    let groups = judges.iter().filter_map(|judge| {
        let steps = judge.sensitivity.as_ref()?.iter();
        let rows = steps.map(|step| {
            Row::new(
                corrupted(step.size),
                point(step.caught).into(),
                share(step.caught),
            )
        });
        Some(Group {
            name: Some(judge.name.clone()),
            rows: rows.collect(),
        })
    });
    let rows = shares(groups.collect(), Some(0.5));
    let description =
        "By how much of the answer was corrupted. The upright line is what a coin would catch.";
    let plot = figure("Errors caught", description, &[], &rows.draw());
    rows.draws()
        .then(|| Placed::folding("Planted errors", plot))
}

/// A study that stopped early gives no judge a standing.
fn standings(calibration: &Calibration) -> Option<Placed> {
    let rows = calibration.judges.iter().map(|judge| {
        let word = standing(judge.standing);
        let tone = Tone::of_outcome(word).unwrap_or(Tone::Muted);
        let row = match judge.tested {
            Some(tested) => Row::new(&judge.name, point(tested).toned(tone).into(), share(tested)),
            None => Row::absent(&judge.name, "not tested"),
        };
        Row {
            verdict: Some((tone, word.to_owned())),
            ..row
        }
    });
    let bar = calibration.choice.bar;
    let rows = shares(Group::only(rows), Some(bar));
    let description = format!(
        "Accuracy on the pairs that the choice rests on, with 95% intervals. The upright line is the bar of {}.",
        percent(bar)
    );
    let plot = figure(
        "Each judge against the bar",
        &description,
        &[],
        &rows.draw(),
    );
    (calibration.complete && rows.draws()).then(|| Placed::folding(CHOICE, plot))
}
