//! Says what a variant changed, from the design in its stored plan. It quotes no prompt or pattern.

use reenact_analysis::{Arm, Summary, dose};
use reenact_document::{counted, list, out_of};
use reenact_records::ChangeKind;
use serde_json::Value;

/// What sets this arm apart from the control, as a phrase.
pub fn describe(summary: &Summary, design: &Value, arm: &Arm) -> String {
    if let Some(comparison) = &summary.comparison {
        let pairs = counted(comparison.pairing.pairs, "question");
        let logs = format!("another pipeline, on the same {pairs}");
        let losers = comparison.losers.as_ref();
        return match losers.and_then(|losers| Some((losers.events, losers.lines.first()?))) {
            Some((all, line)) => format!(
                "{logs}; a prompt line vanished from {} biggest losers",
                out_of(line.losers, all)
            ),
            None => logs,
        };
    }
    let mut splits = summary.attribution.iter().flat_map(|all| all.values());
    let parts: Vec<&Arm> = match splits.next().filter(|_| arm.combination) {
        Some(split) => (summary.variants())
            .filter(|part| split.factors.iter().any(|factor| factor.name == part.name))
            .collect(),
        None => vec![arm],
    };
    let phrases = parts.into_iter().flat_map(|part| {
        let variant = settings(summary, design, part);
        (part.changes.iter()).map(move |&kind| phrase(kind, &variant, design))
    });
    phrases.collect::<Vec<_>>().join("; ")
}

/// The arm's variant, with its own dose in place of a sweep's list.
fn settings(summary: &Summary, design: &Value, arm: &Arm) -> Value {
    let swept = summary.sweeps.iter().find_map(|sweep| {
        let step = sweep.doses.iter().find(|step| step.arm == arm.name)?;
        Some((sweep, step.value))
    });
    let name = swept.map_or(&arm.name, |(sweep, _)| &sweep.name);
    let mut variants = design["variants"].as_array().into_iter().flatten();
    let variant = variants.find(|variant| variant["name"] == **name);
    let mut variant = variant.cloned().unwrap_or_default();
    if let Some((sweep, value)) = swept {
        let path = format!("/{}", sweep.setting.replace('.', "/"));
        if let Some(setting) = variant.pointer_mut(&path) {
            *setting = value.into();
        }
    }
    variant
}

fn phrase(kind: ChangeKind, variant: &Value, design: &Value) -> String {
    let own = &variant[kind.key()];
    let exact = match kind {
        ChangeKind::Model => model(variant, design),
        ChangeKind::Params => entries(own).map(|settings| format!("settings {settings}")),
        ChangeKind::System => [
            ("text", "a new system prompt"),
            ("replace", "text replaced in the system prompt"),
            ("append", "text added to the system prompt"),
        ]
        .into_iter()
        .filter(|(key, _)| !own[key].is_null())
        .map(|(_, words)| words.to_owned())
        .reduce(|first, second| format!("{first}; {second}")),
        ChangeKind::Prune => match plain(&own["keep"]) {
            Some(kept) => Some(format!("tools cut to {kept}")),
            None => plain(&own["drop"]).map(|dropped| format!("tools removed: {dropped}")),
        },
        ChangeKind::Decoys => (own["count"].as_f64())
            .map(|count| format!("{} added", counted(count as u64, "decoy tool"))),
        ChangeKind::Redact => {
            plain(&own["field"]).map(|fields| format!("{fields} taken out of the evidence"))
        }
        ChangeKind::Trim => entries(own).map(|limit| format!("evidence trimmed to {limit}")),
        ChangeKind::MaxCalls => plain(own).map(|most| format!("tool calls capped at {most}")),
        ChangeKind::Pad => {
            plain(&own["to_tokens"]).map(|tokens| format!("context padded to {tokens} tokens"))
        }
        _ => None,
    };
    exact.unwrap_or_else(|| in_general(kind))
}

fn in_general(kind: ChangeKind) -> String {
    match kind {
        ChangeKind::Model => "another model",
        ChangeKind::Params => "other generation settings",
        ChangeKind::System => "another system prompt",
        ChangeKind::User => "the user's message rewritten",
        ChangeKind::Prune => "fewer tools",
        ChangeKind::Decoys => "decoy tools added",
        ChangeKind::Redact => "text taken out of the evidence",
        ChangeKind::Trim => "evidence trimmed",
        ChangeKind::MaxCalls => "tool calls capped",
        ChangeKind::Pad => "a longer context",
        other => other.key(),
    }
    .to_owned()
}

/// It names the control's model too, where only one can have served the variant's events.
fn model(variant: &Value, design: &Value) -> Option<String> {
    let new = variant["model"].as_str()?;
    let selected = variant["where"]["model"].as_array();
    let logged = design["logged_models"].as_object().into_iter().flatten();
    let logged = logged.filter(|(name, _)| {
        selected.is_none_or(|names| names.iter().any(|selected| selected == *name))
    });
    let controls = logged.filter_map(|(_, logged)| logged["control"].as_str());
    Some(match controls.collect::<Vec<_>>()[..] {
        [old] if old != new => format!("model {new} in place of {old}"),
        _ => format!("model {new}"),
    })
}

/// A table's settings, as in `temperature = 0.7`. One that is itself a table is only named.
fn entries(table: &Value) -> Option<String> {
    let set = table.as_object()?.iter();
    let set = set.filter(|(_, value)| match value {
        Value::Array(items) => !items.is_empty(),
        Value::Object(inner) => !inner.is_empty(),
        other => !other.is_null(),
    });
    let each = set.map(|(key, value)| match plain(value) {
        Some(value) => format!("{key} = {value}"),
        None => key.clone(),
    });
    each.reduce(|first, second| format!("{first}, {second}"))
}

/// A number, a word, or a list of them.
fn plain(value: &Value) -> Option<String> {
    match value {
        Value::Number(number) => number.as_f64().map(dose),
        Value::String(text) => Some(text.clone()),
        Value::Bool(flag) => Some(flag.to_string()),
        Value::Array(items) if !items.is_empty() => {
            Some(list(&items.iter().map(plain).collect::<Option<Vec<_>>>()?))
        }
        _ => None,
    }
}
