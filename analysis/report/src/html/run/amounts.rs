//! Bars for each arm: the facts that it stated and lost, and what it cost.

use std::collections::{BTreeMap, BTreeSet};

use reenact_analysis::{Arm, Summary, Usage};
use reenact_document::{dollars, grouped, percent};
use reenact_records::{Found, RECALL};
use reenact_stats::share;

use crate::html::page::Placed;
use crate::html::plot::bars::{Bar, panels};
use crate::html::plot::figure;
use crate::html::plot::marks::Fill;
use crate::html::plot::rows::{Drawing, Group, Row, Rows};
use crate::html::plot::scale::Unit;
use crate::tables::cell::WITHHELD;

const STAGES: [(Fill, &str); 4] = [
    (Fill::Pale, "stated"),
    (Fill::Dark, "unavailable"),
    (Fill::Dotted, "not fetched"),
    (Fill::Hatched, "not used"),
];

fn with_facts(summary: &Summary) -> impl Iterator<Item = &Arm> {
    summary.declared().filter(|arm| !arm.facts.is_empty())
}

pub fn fact_types(summary: &Summary) -> Option<Placed> {
    let kinds: BTreeSet<&String> = with_facts(summary)
        .flat_map(|arm| arm.facts.keys())
        .collect();
    let bar = |arm: &Arm, name: String, facts: &BTreeMap<String, Found>, kind: &String| {
        let stated = facts
            .get(kind)
            .and_then(|facts| share(facts.found, facts.total));
        let (share, text) = match stated {
            _ if summary.withholds(arm, RECALL) => (None, WITHHELD.to_owned()),
            Some(stated) => (Some(stated), percent(stated)),
            None => (None, "no such facts".to_owned()),
        };
        Bar { name, share, text }
    };
    let kinds = kinds.into_iter().map(|kind| {
        let mut bars = Vec::new();
        for arm in with_facts(summary) {
            bars.push(bar(arm, arm.label(), &arm.facts, kind));
            let control = summary.own_control(arm);
            bars.extend(control.map(|name| bar(arm, name, &arm.control_facts, kind)));
        }
        (kind.clone(), bars)
    });
    let kinds: Vec<(String, Vec<Bar>)> = kinds.collect();
    let description =
        "The share of the reference's facts that each arm stated. A full bar is all of them.";
    let plot = figure("Facts stated, by type", description, &[], &panels(&kinds));
    (!kinds.is_empty()).then(|| Placed::folding("Recall by fact type", plot))
}

pub fn stages(summary: &Summary) -> Option<Placed> {
    let rows = with_facts(summary).map(|arm| match summary.withholds(arm, RECALL) {
        true => Row::absent(arm.label(), WITHHELD),
        false => stacked(arm),
    });
    let rows = Rows {
        groups: Group::only(rows),
        unit: Unit::Percent,
        reach: [0.0, 1.0],
        reference: None,
    };
    let keys = STAGES.map(|(fill, name)| fill.key(name));
    let description =
        "Each bar is all of the reference's facts: those stated, then those lost at each stage.";
    let plot = figure("What became of the facts", description, &keys, &rows.draw());
    rows.draws()
        .then(|| Placed::above("Where facts were lost", plot))
}

fn stacked(arm: &Arm) -> Row {
    let total = arm.facts.values().map(|facts| facts.total).sum();
    let found = arm.facts.values().map(|facts| facts.found).sum();
    let Some(stated) = share(found, total) else {
        return Row::absent(arm.label(), "no facts");
    };
    let lost = arm.stages;
    let counts = [found, lost.unavailable, lost.not_fetched, lost.not_used];
    let bars = STAGES
        .iter()
        .zip(counts)
        .scan(0.0, |end, ((fill, _), count)| {
            let start = *end;
            *end += count as f64 / total as f64;
            Some((*fill, [start, *end]))
        });
    Row::new(
        arm.label(),
        Drawing::Bars(bars.collect()),
        format!("{} stated", percent(stated)),
    )
}

pub fn usage(summary: &Summary) -> Option<Placed> {
    let whole = |amount: f64| grouped(amount.round() as u64);
    let measures = [
        measure(
            summary,
            "Cost",
            |usage| usage.cost_usd,
            |usd| dollars(Some(usd)),
        ),
        measure(summary, "Latency, in ms", |usage| usage.latency_ms, whole),
        measure(summary, "Input tokens", |usage| usage.input_tokens, whole),
        measure(summary, "Output tokens", |usage| usage.output_tokens, whole),
    ];
    let measures: Vec<_> = measures.into_iter().flatten().collect();
    let description = "Means for each arm. Every bar starts at zero.";
    let plot = figure("What an answer takes", description, &[], &panels(&measures));
    (!measures.is_empty()).then(|| Placed::above("Tokens, time and cost", plot))
}

/// A panel, if there are arms to compare and any has more than none.
fn measure(
    summary: &Summary,
    title: &str,
    read: fn(&Usage) -> Option<f64>,
    write: fn(f64) -> String,
) -> Option<(String, Vec<Bar>)> {
    let arms = || summary.declared().filter(|arm| arm.trials() > 0);
    let most = arms()
        .filter_map(|arm| read(&arm.usage))
        .fold(0.0, f64::max);
    let bars = arms().map(|arm| Bar {
        name: arm.label(),
        share: read(&arm.usage).map(|amount| amount / most),
        text: read(&arm.usage).map_or_else(|| "unknown".to_owned(), write),
    });
    (most > 0.0 && arms().count() > 1).then(|| (title.to_owned(), bars.collect()))
}
