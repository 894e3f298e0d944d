//! What was different about two runs: in their designs, and in what their models were sent.

use std::collections::{BTreeMap, BTreeSet};

use reenact_document::{gather, list};
use serde_json::Value;

use super::result::Change;
use super::scores::{HashesByName, LISTS, RunScores, SharedEvent, TEXTS, shared_arms};

const LONGEST_SHOWN: usize = 60;
const MOST_NAMED: usize = 6;

/// The value as text, if it is short and plain enough to be a setting and not prose.
pub fn shown_value(value: &Value) -> Option<String> {
    match value {
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::String(word) => {
            let is_word = word.len() <= LONGEST_SHOWN && !word.contains(char::is_whitespace);
            is_word.then(|| word.clone())
        }
        _ => None,
    }
}

/// The keys at which two designs differ. Lists of named things are matched by name.
pub fn design_changes(before: &Value, after: &Value) -> Vec<Change> {
    let mut changes = Vec::new();
    walk("", before, after, &mut changes);
    changes
}

fn walk(path: &str, before: &Value, after: &Value, changes: &mut Vec<Change>) {
    // A release that adds a key gives it an empty value.
    if before == after || (is_empty(before) && is_empty(after)) {
        return;
    }
    if let (Some(earlier), Some(later)) = (members(before), members(after)) {
        for key in earlier.keys().chain(later.keys()).collect::<BTreeSet<_>>() {
            let [before, after] =
                [&earlier, &later].map(|fields| *fields.get(key).unwrap_or(&&Value::Null));
            let dot = if path.is_empty() { "" } else { "." };
            walk(&format!("{path}{dot}{key}"), before, after, changes);
        }
        return;
    }
    let [before, after] =
        [before, after].map(|value| (!value.is_null()).then(|| shown_value(value)));
    changes.push(Change::new(path, transition(before, after)));
}

fn is_empty(value: &Value) -> bool {
    value.is_null()
        || members(value).is_some_and(|fields| fields.values().all(|member| is_empty(member)))
}

fn members(value: &Value) -> Option<BTreeMap<&str, &Value>> {
    match value {
        Value::Object(fields) => Some(fields.iter().map(|(key, field)| (&**key, field)).collect()),
        Value::Array(items) => (items.iter())
            .map(|item| Some((item["name"].as_str()?, item)))
            .collect(),
        _ => None,
    }
}

/// Describes a change. Each side is `None` if absent, and `Some(None)` if its value may not be
/// shown.
fn transition(before: Option<Option<String>>, after: Option<Option<String>>) -> String {
    match (before, after) {
        (Some(Some(before)), Some(Some(after))) => format!("{before} → {after}"),
        (None, Some(Some(after))) => format!("added, as {after}"),
        (None, _) => "added".to_owned(),
        (_, None) => "removed".to_owned(),
        _ => "changed".to_owned(),
    }
}

/// The differences in the runs' arms, instruments, judges, served models and requests.
pub fn observed(runs: [&RunScores; 2], shared: &[SharedEvent]) -> Vec<Change> {
    let mut changes = Vec::new();
    let arms = runs.map(|run| run.summary.arms.iter().map(|arm| &arm.name).collect());
    only_in_one("arms", arms, &mut changes);
    let instruments = runs.map(|run| run.instruments.iter().collect());
    only_in_one("instruments", instruments, &mut changes);
    for later in &runs[1].summary.judge_identities {
        let earlier = runs[0].summary.identity(&later.name);
        let difference = earlier.and_then(|earlier| earlier.difference(later));
        changes.extend(difference.map(|how| Change::new("judge", format!("{} {how}", later.name))));
    }
    let other_facts = shared
        .iter()
        .filter(|[a, b]| a.hashes.facts != b.hashes.facts);
    changes.extend(change_in_events("facts", None, other_facts));
    for (arm, places) in shared_arms(runs) {
        let [before, after] = [0, 1].map(|run| &runs[run].served[places[run]]);
        if before != after && !before.is_empty() && !after.is_empty() {
            let [before, after] =
                [before, after].map(|models| first_few(models.iter().cloned().collect(), ", "));
            changes.push(Change {
                arm: Some(arm.to_owned()),
                ..Change::new("served model", format!("{before} → {after}"))
            });
        }
        requests(arm, places, shared, &mut changes);
    }
    changes
}

fn only_in_one(what: &str, names: [BTreeSet<&String>; 2], changes: &mut Vec<Change>) {
    for (run, which) in [(0, "first"), (1, "second")] {
        let only: Vec<_> = names[run].difference(&names[1 - run]).collect();
        if !only.is_empty() {
            let detail = format!("only in the {which} run: {}", list(&only));
            changes.push(Change::new(what, detail));
        }
    }
}

fn requests(arm: &str, places: [usize; 2], shared: &[SharedEvent], changes: &mut Vec<Change>) {
    let sent = shared.iter().filter_map(|both| {
        let [before, after] = [0, 1].map(|run| both[run].arms[places[run]].sent.as_ref());
        Some((both, before?, after?))
    });
    for (at, what) in TEXTS.into_iter().enumerate() {
        let differing = sent.clone().filter(|(_, a, b)| a.texts[at] != b.texts[at]);
        let events = differing.map(|(event, ..)| event);
        changes.extend(change_in_events(what, Some(arm), events));
    }
    for (at, what) in LISTS.into_iter().enumerate() {
        let differing = sent.clone().filter(|(_, a, b)| a.lists[at] != b.lists[at]);
        let details = (differing.clone()).flat_map(|(_, a, b)| named(&a.lists[at], &b.lists[at]));
        let alike = gather(details.collect::<BTreeSet<_>>()).into_iter();
        let detail = alike.map(|(how, names)| format!("{} {how}", first_few(names, ", ")));
        let detail = first_few(detail.collect(), "; ");
        let change = change_in_events(what, Some(arm), differing.map(|(event, ..)| event));
        changes.extend(change.map(|change| Change { detail, ..change }));
    }
}

/// How each item differs, and its name.
fn named(before: &HashesByName, after: &HashesByName) -> Vec<(String, String)> {
    let names: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let differing = names
        .into_iter()
        .filter(|name| before.get(*name) != after.get(*name));
    let described = differing.map(|name| {
        let [before, after] =
            [before, after].map(|items| items.get(name).map(|item| item.shown.clone()));
        (transition(before, after), name.clone())
    });
    described.collect()
}

fn first_few(mut items: Vec<String>, separator: &str) -> String {
    let more = items.len().saturating_sub(MOST_NAMED);
    items.truncate(MOST_NAMED);
    items.extend((more > 0).then(|| format!("{more} more")));
    items.join(separator)
}

fn change_in_events<'a, 'b: 'a>(
    what: &str,
    arm: Option<&str>,
    mut events: impl Iterator<Item = &'a SharedEvent<'b>>,
) -> Option<Change> {
    Some(Change {
        arm: arm.map(str::to_owned),
        example: Some(events.next()?[1].id.clone()),
        events: Some(1 + events.count() as u64),
        ..Change::new(what, "changed")
    })
}
