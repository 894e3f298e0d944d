//! A summary as tidy CSV: a row for each of an arm's metrics, slices and gates, and for each
//! part of an attribution, each with its caveats.

use reenact_analysis::{
    Arm, Attribution, Contrast, Gate, Metric, Slice, Status, Summary, reported, withheld,
    without_results,
};
use reenact_document::{inert, spreadsheet_text};
use reenact_records::{Against, RECALL};
use reenact_stats::share;

use crate::words::or_empty;

/// A row's cells, each with its column's name.
type Record = Vec<(&'static str, String)>;

/// The summary as CSV. A withheld metric's figures are left empty.
pub fn summary_csv(summary: &Summary) -> String {
    let mut rows = Vec::new();
    for arm in &summary.arms {
        let metrics = metrics(summary, arm).into_iter();
        rows.extend(metrics.map(|(name, metric)| row(summary, arm, &name, &metric)));
        let slices = summary.slices.iter().filter(|slice| slice.arm == arm.name);
        rows.extend(slices.map(|slice| slice_row(summary, arm, slice)));
        let gates = summary.gates.iter().filter(|gate| gate.arm == arm.name);
        rows.extend(gates.map(|gate| gate_row(summary, arm, gate)));
    }
    let splits = summary.attribution.as_ref().map(reported);
    for (instrument, split) in splits.unwrap_or_default() {
        rows.extend(attribution_rows(summary, instrument, split));
    }
    write(rows)
}

pub fn write(rows: Vec<Record>) -> String {
    let mut writer = ::csv::Writer::from_writer(Vec::new());
    for (at, row) in rows.iter().enumerate() {
        // Rows of one length, written to memory, cannot fail.
        if at == 0 {
            let _ = writer.write_record(row.iter().map(|cell| cell.0));
        }
        let _ = writer.write_record(row.iter().map(|cell| &cell.1));
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

/// The arm's instruments, then its other figures as means.
fn metrics(summary: &Summary, arm: &Arm) -> Vec<(String, Metric)> {
    let shown = |name: String, instrument: &str, metric: Metric| {
        let hidden = summary.withholds(arm, instrument);
        let reason = withheld(&summary.checks, &arm.name, instrument, &summary.ending);
        match hidden {
            true => (name, without_results(metric, reason)),
            false => (name, metric),
        }
    };
    let plain = |n, mean, median| {
        let mut metric = Metric::default();
        (metric.n, metric.mean, metric.median) = (n, mean, median);
        metric
    };
    let instruments = arm.metrics.iter();
    let mut rows: Vec<(String, Metric)> = instruments
        .map(|(name, metric)| shown(name.clone(), name, metric.clone()))
        .collect();
    rows.extend(
        arm.flagged
            .clone()
            .map(|metric| shown("recall:flagged".into(), RECALL, metric)),
    );
    rows.extend(arm.facts.iter().map(|(kind, facts)| {
        let metric = plain(facts.total, share(facts.found, facts.total), None);
        shown(format!("recall:{kind}"), RECALL, metric)
    }));
    let usage = arm.usage;
    let means = [
        ("input_tokens", usage.input_tokens, None),
        ("context_tokens", usage.context_tokens, None),
        ("output_tokens", usage.output_tokens, None),
        ("tool_calls", usage.tool_calls, None),
        ("latency_ms", usage.latency_ms, usage.median_latency_ms),
        ("cost_usd", usage.cost_usd, None),
    ];
    rows.extend(
        means.map(|(name, mean, median)| (name.to_owned(), plain(arm.answered, mean, median))),
    );
    rows
}

fn row(summary: &Summary, arm: &Arm, name: &str, metric: &Metric) -> Record {
    let problems = summary
        .checks
        .iter()
        .filter(|check| check.status != Status::Pass && check.covers(&arm.name, name));
    let problems: Vec<String> = problems
        .map(|check| format!("{}: {}", check.name, check.status))
        .collect();
    let (weighted, [least, most]) = (
        metric.weighted,
        metric
            .effect_bounds
            .map_or([None; 2], |ends| ends.map(Some)),
    );
    let against = metric.against.map(|against| match against {
        Against::Logged => "logged",
        _ => "control",
    });
    vec![
        ("experiment", text(&summary.experiment)),
        ("arm", text(&arm.name)),
        ("metric", text(name)),
        ("n", metric.n.to_string()),
        ("mean", or_empty(metric.mean)),
        ("median", or_empty(metric.median)),
        ("control_mean", or_empty(metric.control_mean)),
        ("effect", or_empty(metric.effect)),
        ("low", or_empty(metric.low)),
        ("high", or_empty(metric.high)),
        ("p", metric.p.map_or_else(String::new, |p| format!("{p:?}"))),
        ("finding", or_empty(metric.finding)),
        ("within_margin", metric.within_margin.to_string()),
        ("reason", text(metric.reason.as_deref().unwrap_or_default())),
        ("against", or_empty(against)),
        ("first", or_empty(metric.first)),
        ("second", or_empty(metric.second)),
        ("disagreement", or_empty(metric.disagreement)),
        ("length_adjusted", or_empty(metric.length_adjusted)),
        (
            "weighted_effect",
            or_empty(weighted.map(|weighted| weighted.effect)),
        ),
        (
            "weighted_low",
            or_empty(weighted.and_then(|weighted| weighted.low)),
        ),
        (
            "weighted_high",
            or_empty(weighted.and_then(|weighted| weighted.high)),
        ),
        ("planned", arm.planned.to_string()),
        ("answered", arm.answered.to_string()),
        ("unscored", metric.unscored.to_string()),
        ("effect_min", or_empty(least)),
        ("effect_max", or_empty(most)),
        ("ablation", arm.ablation.to_string()),
        ("unchanged", arm.unchanged.to_string()),
        ("complete", summary.complete.to_string()),
        ("valid", summary.valid.to_string()),
        ("simulated", summary.simulated.to_string()),
        ("checks", text(&problems.join("; "))),
        ("notes", text(&summary.notes.join(" "))),
        ("held", summary.is_held().to_string()),
        ("slice_label", String::new()),
        ("slice_value", String::new()),
        ("gate", String::new()),
        ("stage", String::new()),
        ("verdict", or_empty(arm.verdict)),
        ("basis", or_empty(arm.basis)),
        ("broke", or_empty(arm.paired.map(|paired| paired.broke))),
        ("mended", or_empty(arm.paired.map(|paired| paired.mended))),
    ]
}

/// Its `metric` names the slice too, so that a filter on an instrument gets the overall row alone.
fn slice_row(summary: &Summary, arm: &Arm, slice: &Slice) -> Record {
    let mut metric = slice.metric();
    if metric.is_withheld() {
        metric = without_results(metric, slice.reason.clone());
    }
    let name = format!("{}:{}", slice.instrument, slice.name());
    let cells = vec![
        ("metric", text(&name)),
        ("verdict", or_empty(slice.verdict)),
        ("slice_label", text(&slice.label)),
        ("slice_value", text(slice.value.as_deref().unwrap_or(""))),
    ];
    with(row(summary, arm, &slice.instrument, &metric), cells)
}

fn gate_row(summary: &Summary, arm: &Arm, gate: &Gate) -> Record {
    let name = format!("gate:{}", gate.name);
    let cells = vec![
        ("n", or_empty(gate.count)),
        ("reason", text(&gate.message)),
        ("gate", gate.status.to_string()),
        ("stage", or_empty(gate.stage)),
    ];
    with(row(summary, arm, &name, &Metric::default()), cells)
}

/// The total, each factor and each interaction, under the arm that makes those changes.
fn attribution_rows(summary: &Summary, instrument: &str, split: &Attribution) -> Vec<Record> {
    let names = split.factors.iter().map(|factor| factor.name.as_str());
    let total = ("total", Vec::from_iter(names).join("+"), &split.total);
    let factors = split.factors.iter();
    let factors = factors.map(|factor| ("factor", factor.name.clone(), &factor.contrast));
    let pairs = split.interactions.iter();
    let pairs = pairs.map(|pair| ("interaction", pair.names.join("+"), &pair.contrast));
    let part_row = |(kind, arm, part): (&str, String, &Contrast)| {
        let arm = summary.arms.iter().find(|own| own.name == arm)?;
        let mut metric = Metric::default();
        (metric.n, metric.finding, metric.reason) = (split.n, part.finding, part.reason.clone());
        if !part.is_withheld() && !split.total.is_withheld() {
            (metric.effect, metric.low, metric.high) = (part.effect, part.low, part.high);
            (metric.p, metric.effect_bounds) = (part.p, part.effect_bounds);
        }
        let cells = vec![
            ("metric", text(&format!("attribution:{kind}:{instrument}"))),
            ("within_margin", part.within_margin.to_string()),
            ("verdict", String::new()),
            ("basis", String::new()),
        ];
        Some(with(row(summary, arm, instrument, &metric), cells))
    };
    let parts = std::iter::once(total).chain(factors).chain(pairs);
    parts.filter_map(part_row).collect()
}

/// Sets some cells, and empties those that only an arm's whole metric has.
fn with(mut row: Record, cells: Record) -> Record {
    let unknown = [
        "within_margin",
        "planned",
        "answered",
        "unscored",
        "broke",
        "mended",
    ];
    let unknown = unknown.map(|column| (column, String::new()));
    for (column, value) in unknown.into_iter().chain(cells) {
        if let Some(cell) = row.iter_mut().find(|cell| cell.0 == column) {
            cell.1 = value;
        }
    }
    row
}

pub fn text(text: &str) -> String {
    spreadsheet_text(&inert(text))
}
