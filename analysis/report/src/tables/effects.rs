//! The tables of effects: overall, at worst, and by stratum.

use reenact_analysis::{Metric, Summary};
use reenact_document::{
    Document, EFFECT, Table, UNKNOWN, counted, grouped, p_value, percent, reasons, section, signed,
};
use reenact_records::{Against, Source};
use reenact_stats::Effect;

use super::cell::{self, CellWriter};
use crate::words::or_empty;

pub fn findings(document: &mut Document, summary: &Summary) {
    let mut table = Table::new()
        .text(&[summary.arm_headings().1, "Instrument"])
        .figures(&["n", EFFECT, "p"])
        .text(&["Finding"]);
    for arm in summary.variants().filter(|arm| arm.trials() > 0) {
        for (name, metric) in arm.findings() {
            let visible = |figure: Option<f64>| figure.filter(|_| !metric.is_withheld());
            table.row([
                arm.label(),
                name.to_owned(),
                grouped(metric.n),
                reenact_document::effect(visible(metric.effect), metric.low, metric.high),
                p_value(visible(metric.p)),
                finding(metric),
            ]);
        }
    }
    let for_judges = match summary.judges.is_empty() {
        true => String::new(),
        false => format!(
            " (at most ±{} for a pairwise judge, whose effect is its score less 0.5)",
            summary.margin / 2.0
        ),
    };
    let what = match summary.comparison {
        Some(_) => "The candidate against the baseline, over n paired conversations.",
        None => {
            "Each variant against the control, over n paired conversations; p is Holm-adjusted."
        }
    };
    let caption = format!(
        "{what} A finding is what one instrument found, and recall and actions measure only \
         likeness to a reference. The margin is ±{}{for_judges}.",
        summary.margin
    );
    section(
        document,
        findings_heading(summary),
        table.named("findings"),
        &caption,
    );
}

pub fn findings_heading(summary: &Summary) -> &'static str {
    match summary.complete {
        true => "Findings",
        false => "Provisional findings",
    }
}

pub fn finding(metric: &Metric) -> String {
    let word = or_empty(metric.finding);
    match metric.more_events {
        Some(events) => format!("{word} (about {})", counted(events, "more event")),
        None if metric.within_margin => format!("{word}, within the margin"),
        None => word,
    }
}

pub fn unscored(document: &mut Document, summary: &Summary) {
    let mut table = Table::new()
        .text(&["Arm", "Instrument"])
        .figures(&["Scored", "Mean bounds", "Effect bounds"])
        .text(&["Why unscored"]);
    let mut intervals = Table::new()
        .text(&[summary.arm_headings().1, "Instrument"])
        .figures(&["95% interval, with unscored trials"]);
    let span = |bounds: Option<[f64; 2]>, write: fn(f64) -> String| {
        bounds.map_or_else(|| UNKNOWN.to_owned(), |ends| ends.map(write).join(" to "))
    };
    for arm in &summary.arms {
        for (name, metric) in &arm.metrics {
            // An instrument that is derived from another lacks the same trials, and would repeat
            // its row.
            let spec = summary.instrument(name);
            let is_derived = !spec.gives_finding
                && spec.source != Source::LoggedJudge
                && spec.source != Source::Ranking;
            if metric.mean_bounds.is_none() || is_derived {
                continue;
            }
            let writer = CellWriter::new(summary, arm, name);
            if metric.finding.is_some() && metric.interval_bounds.is_some() {
                let interval = writer.result(span(metric.interval_bounds, signed));
                intervals.row([arm.label(), name.clone(), interval]);
            }
            table.row([
                arm.label(),
                match metric.against {
                    Some(Against::Logged) if arm.name != summary.control() => {
                        format!("{name} (against the log)")
                    }
                    _ => name.clone(),
                },
                format!("{}/{}", metric.scored, metric.scored + metric.unscored),
                writer.level(span(metric.mean_bounds, |mean| cell::score(Some(mean)))),
                writer.result(span(metric.effect_bounds, signed)),
                match metric.unscored {
                    0 => "some repeats of the control".to_owned(),
                    _ => reasons(&metric.unscored_reasons),
                },
            ]);
        }
    }
    let caption = "The bounds set every unscored trial to 0 or to 1. A finding must hold at both.";
    section(document, "Unscored trials", table, caption);
    if !intervals.rows.is_empty() {
        document.table(intervals.named("unscored intervals"));
        document.paragraph("The intervals beside the findings speak only of the scored trials.");
    }
}

pub fn strata(document: &mut Document, summary: &Summary) {
    let mut table = Table::new()
        .text(&[summary.arm_headings().1, "Instrument", "Stratum"])
        .figures(&["Share", "n", EFFECT]);
    for arm in summary.variants() {
        for (name, metric) in arm.findings() {
            // One stratum's effect is the overall one.
            if metric.is_withheld() || metric.strata.len() < 2 {
                continue;
            }
            let mut row = |stratum: &str, share: f64, of: Effect| {
                let effect = reenact_document::effect(Some(of.effect), of.low, of.high);
                table.row([
                    arm.label(),
                    name.into(),
                    stratum.into(),
                    percent(share),
                    grouped(of.n),
                    effect,
                ]);
            };
            for stratum in &metric.strata {
                row(&stratum.name, stratum.share, stratum.effect);
            }
            if let Some(weighted) = metric.weighted {
                row("weighted to the log", 1.0, weighted);
            }
        }
    }
    let caption = "The findings describe the sample; the weighted effect restores each stratum's \
                   share of the log. These effects are exploratory, and are not adjusted.";
    section(document, "Strata", table, caption);
}
