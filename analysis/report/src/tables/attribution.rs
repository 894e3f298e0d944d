//! Attribution's tables: the split, the combinations' own effects, and the log.

use reenact_analysis::{Attribution, Contrast, LoggedChange, Summary, reported};
use reenact_document::{
    Document, EFFECT, Table, UNKNOWN, counted, effect, grouped, known, out_of, p_value, percent,
    section,
};
use reenact_records::LoggedGroup;

use super::cell::CellWriter;
use crate::words::or_empty;

pub fn tables(document: &mut Document, summary: &Summary) {
    let splits = summary.attribution.as_ref().map(reported);
    let splits = splits.unwrap_or_default();
    for (name, split) in splits
        .iter()
        .filter(|(_, split)| !split.total.is_withheld())
    {
        let caption = format!(
            "Over {} scored in every combination. A factor's effect is its Shapley value, which \
             includes its part of any interaction; p is Holm-adjusted across factors and \
             interactions.",
            counted(split.n, "conversation")
        );
        let heading = format!("Attribution: {name}");
        section(document, &heading, parts(split), &caption);
    }
    let withheld = splits.iter().filter(|(_, split)| split.total.is_withheld());
    for (name, split) in withheld {
        document.heading(format!("Attribution: {name}"));
        let reason = split.total.reason.as_deref().unwrap_or_default();
        document.paragraph(format!("Withheld, because {reason}."));
    }
    let instruments: Vec<&str> = splits.iter().map(|(name, _)| *name).collect();
    combinations(document, summary, &instruments);
    if let Some(log) = summary.logged_change.as_ref() {
        let caption = "Every event of these models, sampled or not. Flags and the logged answers' \
                       recall are on other scales than a replayed effect, so compare directions \
                       only. A conversation counts once, as flagged if any of its answers was.";
        section(document, "The change in the log", logged(log), caption);
    }
}

fn parts(split: &Attribution) -> Table {
    let mut table = Table::new()
        .text(&["Part"])
        .figures(&[EFFECT, "Share", "p"])
        .text(&["Finding"]);
    let mut row = |name: String, part: &Contrast, share: String| {
        let finding = or_empty(part.finding);
        table.row([
            name,
            effect(part.effect, part.low, part.high),
            share,
            p_value(part.p),
            match part.within_margin {
                true => format!("{finding}, within the margin"),
                false => finding,
            },
        ]);
    };
    row("all together".into(), &split.total, String::new());
    for factor in &split.factors {
        // Adding 0 turns a rounded -0 into 0.
        let whole = |share: f64| format!("{}%", (share * 100.0).round() + 0.0);
        let share = known(factor.share, whole);
        row(factor.name.clone(), &factor.contrast, share);
    }
    for pair in &split.interactions {
        row(pair.names.join(" × "), &pair.contrast, String::new());
    }
    table
}

fn combinations(document: &mut Document, summary: &Summary, instruments: &[&str]) {
    let mut table = Table::new().text(&["Combination"]).figures(instruments);
    let run = summary.arms.iter().filter(|arm| arm.trials() > 0);
    for arm in run.filter(|arm| arm.combination) {
        let effects = instruments.iter().map(|&name| {
            let writer = CellWriter::new(summary, arm, name);
            let metric = arm.metrics.get(name);
            metric.map_or_else(|| UNKNOWN.to_owned(), |metric| writer.effect(metric))
        });
        table.row(std::iter::once(arm.label()).chain(effects));
    }
    let caption = "Each combination's effect against the control, with its 95% interval. These are \
                   not adjusted, and have no finding.";
    section(document, "Combinations", table, caption);
}

fn logged(log: &LoggedChange) -> Table {
    let mut table = Table::new().text(&["Measure"]).figures(&[
        &log.baseline.name(),
        &log.candidate.name(),
        "p",
    ]);
    let mut row = |measure: &str, write: fn(&LoggedGroup) -> Option<String>, p| {
        let figures = [&log.baseline, &log.candidate].map(write);
        if figures.iter().any(Option::is_some) {
            let [before, after] = figures.map(|figure| figure.unwrap_or_else(|| UNKNOWN.into()));
            table.row([measure.to_owned(), before, after, p_value(p)]);
        }
    };
    row("flagged", flagged, log.flags_p);
    row("recall of expected", recall, log.recall_p);
    table
}

fn flagged(group: &LoggedGroup) -> Option<String> {
    let share = percent(group.flags().share()?);
    Some(format!("{share} ({})", out_of(group.flagged, group.rated)))
}

fn recall(group: &LoggedGroup) -> Option<String> {
    let recall = group.recall?;
    Some(format!("{:.2} (n = {})", recall.mean, grouped(recall.n)))
}
