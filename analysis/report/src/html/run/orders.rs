//! Plots each pairwise judge's scores in one order against those in the other.

use reenact_analysis::Summary;

use crate::html::page::Placed;
use crate::html::plot::chart::scatter;
use crate::html::plot::figure;
use crate::html::plot::marks::Point;
use crate::html::tone::Tone;
use crate::tables::cell::CellWriter;
use crate::tables::judges::heading;

const READING: &str = "A judge that ignores position puts every arm on the diagonal. Below it, the \
                       judge favours the answer shown first; above it, the second.";
const DIAGNOSTIC: &str = " Crosses, with figures in parentheses, are under a failed check: \
                          diagnostics, not results.";

pub fn plots(summary: &Summary) -> impl Iterator<Item = Placed> {
    summary
        .judges
        .iter()
        .filter_map(|judge| plot(summary, judge))
}

fn plot(summary: &Summary, judge: &str) -> Option<Placed> {
    let (mut points, mut keys, mut caveat) = (Vec::new(), Vec::new(), "");
    for arm in summary.declared() {
        let Some(metric) = arm.metrics.get(judge).filter(|metric| metric.n > 0) else {
            continue;
        };
        let Some((first, second)) = metric.first.zip(metric.second) else {
            continue;
        };
        let writer = CellWriter::new(summary, arm, judge);
        let mut point = Point::plain(second, None);
        if writer.withheld {
            (point, caveat) = (point.toned(Tone::Muted), DIAGNOSTIC);
        } else if let Some(finding) = metric.finding {
            point = point.toned(finding.into());
        }
        points.push((first, point));
        let figures = writer.level(format!("{first:.2} first, {second:.2} second"));
        keys.push((
            point.shape.icon(point.tone),
            format!("{}: {figures}", arm.label()),
        ));
    }
    let words: Vec<&str> = keys.iter().map(|(_, words)| words.as_str()).collect();
    let plot = scatter(
        ["Score when shown first", "Score when shown second"],
        &words.join("; "),
        &points,
    );
    let plot = figure(
        "The judge's two orders",
        &format!("{READING}{caveat}"),
        &keys,
        &plot,
    );
    let heading = heading(summary, judge);
    (!points.is_empty()).then(|| Placed::above(heading, plot))
}
