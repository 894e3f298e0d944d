//! Each pairwise judge's two orders, against each other.

use maud::html;

use crate::html::page::Placed;
use crate::html::plot::{Point, Shape, figure, scatter};
use crate::html::tone::Tone;
use crate::report::cell::Shown;
use crate::{Against, Summary};

const READING: &str = "A judge that ignores position puts every arm on the diagonal. Below it, the \
                       judge favours the answer shown first; above it, the second.";
const DIAGNOSTIC: &str = " Grey marks, with figures in parentheses, are under a failed check: \
                          diagnostics, not results.";

pub(super) fn plots(summary: &Summary) -> impl Iterator<Item = Placed> {
    summary
        .judges
        .iter()
        .filter_map(|judge| plot(summary, judge))
}

fn plot(summary: &Summary, judge: &str) -> Option<Placed> {
    let scores = summary.declared().filter_map(|arm| {
        let metric = arm.metrics.get(judge).filter(|metric| metric.n > 0)?;
        Some((
            arm.label(),
            metric.first?,
            metric.second?,
            Shown::new(summary, arm, judge),
        ))
    });
    let scores: Vec<_> = scores.collect();
    let has_own_shapes = scores.len() <= Shape::ALL.len();
    let (mut points, mut keys) = (Vec::new(), Vec::new());
    for (order, (name, first, second, shown)) in scores.iter().enumerate() {
        let shape = if has_own_shapes {
            Shape::ALL[order]
        } else {
            Shape::Dot
        };
        let tone = if shown.withheld {
            Tone::Muted
        } else {
            Tone::Settled
        };
        points.push((
            *first,
            Point {
                value: *second,
                interval: None,
                shape,
                tone,
            },
        ));
        let figures = shown.level(format!("{first:.2} first, {second:.2} second"));
        keys.push((shape.icon(tone), format!("{name}: {figures}")));
    }
    let words: Vec<&str> = keys.iter().map(|(_, words)| words.as_str()).collect();
    let plot = scatter(
        ["Score when shown first", "Score when shown second"],
        &words.join("; "),
        &points,
    );
    let caveat = if scores.iter().any(|(.., shown)| shown.withheld) {
        DIAGNOSTIC
    } else {
        ""
    };
    let plot = figure(
        "The judge's two orders",
        &format!("{READING}{caveat}"),
        &keys,
        &plot,
    );
    let heading = match judge {
        "judge" => "Judge".to_owned(),
        _ => format!("Judge: {judge}"),
    };
    let heading = match summary.identity(judge).and_then(|judge| judge.against) {
        Some(Against::Logged) => format!("{heading} (against the log)"),
        _ => heading,
    };
    (!points.is_empty()).then(|| Placed::above(heading, html! { div.beside { (plot) } }))
}
