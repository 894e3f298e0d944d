//! Each instrument's own table.

use std::collections::{BTreeMap, BTreeSet};

use reenact_analysis::{Arm, Metric, Summary};
use reenact_document::{Document, EFFECT, Table, UNKNOWN, grouped, section};
use reenact_records::{ACTIONS, FACT_F1, Found, GROUNDING, RECALL, Source};

use super::cell::{self, CellWriter, arm_row};

/// The arms that this instrument scored.
pub fn scored<'a>(
    summary: &'a Summary,
    instrument: &'a str,
) -> impl Iterator<Item = (&'a Arm, &'a Metric, CellWriter)> {
    summary.declared().filter_map(move |arm| {
        let metric = arm.metrics.get(instrument).filter(|metric| metric.n > 0)?;
        Some((arm, metric, CellWriter::new(summary, arm, instrument)))
    })
}

/// Like [`section`], and explains any parentheses.
pub fn explained(document: &mut Document, heading: &str, table: Table, caption: &str) {
    let mut figures = table.rows.iter().flat_map(|row| row.iter().skip(1));
    let caveat = match figures.any(|cell| cell.starts_with('(')) {
        true => " Figures in parentheses are under a failed check: diagnostics, not results.",
        false => "",
    };
    section(document, heading, table, &format!("{caption}{caveat}"));
}

pub fn recall(document: &mut Document, summary: &Summary) {
    let mut table = Table::new();
    let none = Metric::default();
    for (arm, metric, writer) in scored(summary, RECALL) {
        let f1 = arm.metrics.get(FACT_F1).unwrap_or(&none);
        let cells = [
            ("n", grouped(metric.n)),
            ("Mean", writer.score(metric.mean)),
            ("Median", writer.score(metric.median)),
            (summary.arm_headings().0, writer.score(metric.control_mean)),
            ("Fact F1", writer.score(f1.mean)),
            ("F1 effect [95% interval]", writer.effect(f1)),
            ("No facts", grouped(metric.not_applicable)),
        ];
        arm_row(&mut table, arm, cells);
    }
    let caption = format!(
        "The share of the reference's facts that an answer states. {} is the {}'s mean on the same \
         conversations. Trials with no facts are left out.",
        summary.arm_headings().0,
        summary.control()
    );
    explained(document, "Recall", table, &caption);
}

pub fn facts(document: &mut Document, summary: &Summary) {
    let kinds: BTreeSet<&str> = summary
        .arms
        .iter()
        .flat_map(|arm| arm.facts.keys())
        .map(String::as_str)
        .collect();
    let kinds: Vec<&str> = kinds.into_iter().collect();
    let mut by_type = Table::new().text(&["Arm"]).figures(&kinds);
    // A log shows the model all its evidence, so no fact is left unfetched.
    let can_fetch = summary.comparison.is_none();
    let mut stages = Table::new();
    for arm in summary.declared().filter(|arm| !arm.facts.is_empty()) {
        let writer = CellWriter::new(summary, arm, RECALL);
        let cells = |facts: &BTreeMap<String, Found>| {
            let cell = |kind: &&str| match facts.get(*kind).filter(|facts| facts.total > 0) {
                Some(facts) => {
                    let (part, total) =
                        (cell::part(facts.found, facts.total), grouped(facts.total));
                    writer.level(format!("{part} of {total}"))
                }
                None => UNKNOWN.to_owned(),
            };
            kinds.iter().map(cell).collect::<Vec<_>>()
        };
        by_type.row([arm.label()].into_iter().chain(cells(&arm.facts)));
        if let Some(label) = summary.own_control(arm) {
            by_type.row([label].into_iter().chain(cells(&arm.control_facts)));
        }

        let total = arm.facts.values().map(|facts| facts.total).sum();
        let found = arm.facts.values().map(|facts| facts.found).sum();
        let part = |count| writer.level(cell::part(count, total));
        let mut cells = vec![("Facts", grouped(total)), ("Stated", part(found))];
        cells.push(("Unavailable", part(arm.stages.unavailable)));
        cells.extend(can_fetch.then(|| ("Not fetched", part(arm.stages.not_fetched))));
        cells.push(("Not used", part(arm.stages.not_used)));
        arm_row(&mut stages, arm, cells);
    }
    let mut caption = "Facts stated, counted over all trials.".to_owned();
    if (summary.declared()).any(|arm| summary.own_control(arm).is_some()) {
        caption += &format!(
            " An arm that leaves events out is followed by the {} on its events.",
            summary.control()
        );
    }
    explained(document, "Recall by fact type", by_type, &caption);
    let caption = if can_fetch {
        "A missed fact was unavailable (in neither the prompt nor the tape), not fetched (never \
         shown to the model), or not used (shown, and left out)."
    } else {
        "A missed fact was unavailable (in neither the prompt nor a tool's result), or not used \
         (shown, and left out)."
    };
    explained(document, "Where facts were lost", stages, caption);
}

fn levels<'a>(rows: impl Iterator<Item = (&'a Arm, &'a Metric, CellWriter)>) -> Table {
    let mut table = Table::new();
    for (arm, metric, writer) in rows {
        let cells = [
            ("n", grouped(metric.n)),
            ("Mean", writer.score(metric.mean)),
            ("Median", writer.score(metric.median)),
            (EFFECT, writer.effect(metric)),
        ];
        arm_row(&mut table, arm, cells);
    }
    table
}

pub fn flagged(document: &mut Document, summary: &Summary) {
    let writer = |arm| CellWriter::new(summary, arm, RECALL);
    let rows = summary
        .declared()
        .filter_map(|arm| Some((arm, arm.flagged.as_ref()?, writer(arm))));
    let caption = "Recalling a flagged answer may repeat its mistake, so higher is not better. \
                   These events stay out of recall's finding; give them expected text to count them.";
    explained(document, "Recall of flagged answers", levels(rows), caption);
}

pub fn grounding(document: &mut Document, summary: &Summary) {
    let caption = "The share of an answer's figures and identifiers that occur in what the model \
                   was shown. It tracks correctness poorly, so it has no finding.";
    let table = levels(scored(summary, GROUNDING));
    explained(document, "Grounding", table, caption);
}

pub fn actions(document: &mut Document, summary: &Summary) {
    let mut table = Table::new();
    for (arm, metric, writer) in scored(summary, ACTIONS) {
        let calls = arm.actions.unwrap_or_default();
        let cells = [
            ("n", grouped(metric.n)),
            ("Mean", writer.score(metric.mean)),
            ("Control", writer.score(metric.control_mean)),
            ("Right", writer.count(calls.right)),
            ("Wrong arguments", writer.count(calls.wrong_arguments)),
            ("Missing", writer.count(calls.missing)),
            ("Extra", writer.count(calls.extra)),
        ];
        arm_row(&mut table, arm, cells);
    }
    let caption = match summary.comparison {
        Some(_) => {
            "The F-measure of each arm's tool calls against the baseline's, and the calls \
                   counted. It measures agreement, right or wrong, so it has no finding."
        }
        None => {
            "The F-measure of a replay's tool calls against the logged ones, and the calls \
                   counted over all trials. It measures agreement with the log, right or wrong."
        }
    };
    explained(document, "Actions", table, caption);
}

pub fn scorers(document: &mut Document, summary: &Summary) {
    let names = summary.arms.iter().flat_map(|arm| arm.metrics.keys());
    let names: BTreeSet<&str> = names.map(String::as_str).collect();
    for name in names {
        if summary.instrument(name).source == Source::Scorer {
            let (heading, table) = (format!("Scorer: {name}"), levels(scored(summary, name)));
            let caption =
                "The scorer's own scores. A pair that it gave null on both sides is left out.";
            explained(document, &heading, table, caption);
        }
    }
}
