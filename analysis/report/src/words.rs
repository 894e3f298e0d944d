//! Checks, gates and findings in one line each, for the formats that have no tables.

use reenact_analysis::{Check, Finding, Gate, Metric, Slice, Standing, Summary};
use reenact_document::{gather, grouped};
use reenact_records::Verdict;

const MOST_EVENTS: usize = 5;

pub fn title(name: &str, summary: &Summary) -> String {
    match summary.simulated {
        true => format!("{name} (simulated)"),
        false => name.to_owned(),
    }
}

/// The run's standing in words. A run with no gates is not said to pass, since it may be `worse`.
pub fn standing(summary: &Summary) -> &'static str {
    match summary.standing() {
        Standing::Incomplete => "incomplete",
        Standing::CheckFailed => "a check failed",
        Standing::Held => "release held",
        Standing::Done if summary.gates.is_empty() => "finished, with no gates",
        Standing::Done => "every gate passed",
    }
}

/// The arm and instrument that a check is about, unless its name says it all.
pub fn scope(check: &Check) -> Option<String> {
    let parts = [&check.arm, &check.instrument].into_iter().flatten();
    let parts: Vec<&str> = parts.map(String::as_str).collect();
    (!parts.is_empty() && parts != [check.name.as_str()]).then(|| parts.join(", "))
}

pub fn check_name(check: &Check) -> String {
    match scope(check) {
        Some(scope) => format!("{} ({scope})", check.name),
        None => check.name.clone(),
    }
}

pub fn gate(gate: &Gate) -> String {
    let stage = gate.stage.map(|stage| format!(" at {stage}"));
    let ids = &gate.events[..gate.events.len().min(MOST_EVENTS)];
    let events = (!ids.is_empty()).then(|| format!(" See {}.", ids.join(", ")));
    format!(
        "{}{}. {}{}",
        gate.status,
        stage.unwrap_or_default(),
        gate.message,
        events.unwrap_or_default()
    )
}

/// A withheld finding gives its reason and no figure.
pub fn finding(summary: &Summary, metric: &Metric) -> String {
    let mut text = or_empty(metric.finding);
    text += provisional(summary, metric.finding);
    if metric.within_margin {
        text += ", within the margin";
    }
    if !metric.is_withheld() && metric.effect.is_some() {
        let effect = reenact_document::effect(metric.effect, metric.low, metric.high);
        text += &format!(", {effect}, n = {}", grouped(metric.n));
    }
    match &metric.reason {
        Some(reason) => format!("{text} ({reason})"),
        None => text,
    }
}

/// Each slice whose verdict shows harm, by the first of its instruments that found it.
pub fn harmed_slices(summary: &Summary) -> Vec<&Slice> {
    let harmed =
        (summary.slices.iter()).filter(|slice| slice.verdict.is_some_and(Verdict::shows_harm));
    let by_slice =
        gather(harmed.map(|slice| ((&slice.arm, &slice.label, &slice.value), slice))).into_iter();
    let leads = by_slice.filter_map(|(_, rows)| {
        rows.into_iter()
            .min_by_key(|slice| slice.finding != Finding::Worse)
    });
    leads.collect()
}

pub fn slice(summary: &Summary, slice: &Slice) -> String {
    let effect = reenact_document::effect(slice.effect, slice.low, slice.high);
    let (n, verdict) = (grouped(slice.n), or_empty(slice.verdict));
    let provisional = provisional(summary, Some(slice.finding));
    format!("{verdict}{provisional}, {effect}, n = {n} (exploratory)")
}

pub fn provisional(summary: &Summary, finding: Option<Finding>) -> &'static str {
    match summary.complete || finding == Some(Finding::Withheld) {
        true => "",
        false => " (provisional)",
    }
}

/// A sort key that puts the most urgent findings first.
pub fn urgency(finding: Option<Finding>) -> u8 {
    match finding {
        Some(Finding::Worse) => 0,
        Some(Finding::Withheld) => 1,
        Some(Finding::Inconclusive) => 2,
        Some(Finding::Better) => 3,
        _ => 4,
    }
}

/// The value as text, or an empty string.
pub fn or_empty(value: Option<impl ToString>) -> String {
    value.map_or_else(String::new, |value| value.to_string())
}
