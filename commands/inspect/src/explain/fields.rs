//! Names the fields that an answer got wrong and the control's did not.

use std::collections::HashSet;

use reenact_judges::fields::find_json;
use reenact_records::{FieldCount, Invalid, TrialRow};
use serde_json::Value;

use super::result::{Cause, CauseKind};

/// Each array holds the variant's trial or answer, then the control's.
pub fn field_causes([row, control]: [&TrialRow; 2], answers: [&str; 2]) -> Vec<Cause> {
    let Some((ours, theirs)) = row.fields.as_ref().zip(control.fields.as_ref()) else {
        return Vec::new();
    };
    let mut causes = Vec::new();
    match ours.invalid.filter(|_| ours.invalid != theirs.invalid) {
        Some(Invalid::NotJson) => return vec![CauseKind::NotJson.into()],
        Some(Invalid::OffSchema) => causes.push(CauseKind::OffSchema.into()),
        None => {}
    }
    let json = answers.map(|text| find_json(text).unwrap_or_default());
    let wrong = |count: &FieldCount| count.total.saturating_sub(count.right);
    for (path, count) in &ours.paths {
        if wrong(count) <= theirs.paths.get(path).map_or(0, wrong) {
            continue;
        }
        let [given, before] = json.each_ref().map(|json| values_at(json, path));
        let [given, before] = [(&given, &before), (&before, &given)].map(|(own, other)| {
            let others: HashSet<&String> = other.iter().collect();
            Vec::from_iter(own.iter().filter(|value| !others.contains(value)).cloned())
        });
        let label = ours.confusions.iter().find(|own| own.field == *path);
        let joined = |values: &[String]| (!values.is_empty()).then(|| values.join(", "));
        let marks = |values: &[String], text: &str| {
            Vec::from_iter(values.iter().filter(|value| text.contains(*value)).cloned())
        };
        causes.push(Cause {
            in_answer: marks(&given, answers[0]),
            in_control: marks(&before, answers[1]),
            kind: CauseKind::WrongField {
                field: path.clone(),
                given: joined(&given).or_else(|| Some(label?.given.clone())),
                control: joined(&before),
            },
        });
    }
    causes
}

/// The values at a path such as `items[].price`, as JSON.
fn values_at(json: &Value, path: &str) -> Vec<String> {
    let mut values = vec![json];
    for step in path.replace("[]", ".[]").split('.') {
        let inner = values.into_iter().flat_map(|value| match (step, value) {
            ("" | "$", _) => vec![value],
            ("[]", Value::Array(items)) => items.iter().collect(),
            ("*", Value::Object(keys)) => keys.values().collect(),
            _ => vec![&value[step]],
        });
        values = inner.filter(|value| !value.is_null()).collect();
    }
    values.into_iter().map(Value::to_string).collect()
}
