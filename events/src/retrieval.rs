//! What a pipeline retrieved for a question, and what it should have.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{EventError, fields::Fields, json::scalar_text};

/// The grade of each judged id. One above 0 is relevant.
pub type Grades = BTreeMap<String, f64>;

/// One result of a search.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Retrieved {
    pub id: String,
    /// Anything for a gate to check, such as its tenant.
    pub labels: BTreeMap<String, String>,
    /// The retriever's score. The rank is the place in the list, whatever this says.
    pub score: Option<f64>,
    pub text: Option<String>,
}

const BAD_RETRIEVED: EventError = EventError::Field {
    field: "retrieved",
    wanted: r#"a list, best first, of ids or of objects such as {"id":"d7","labels":{"tenant":"acme"},"score":0.8,"text":"..."}"#,
};
const BAD_RELEVANT: EventError = EventError::Field {
    field: "relevant",
    wanted: r#"ids with numbers as grades, as in {"d7":2}, ["d7"] or [{"id":"d7","grade":2}], with one grade for each id"#,
};

pub(crate) fn read_retrieved(value: &Value) -> Result<Vec<Retrieved>, EventError> {
    let results = value.as_array().ok_or(BAD_RETRIEVED)?;
    (results.iter().map(result).collect::<Option<_>>()).ok_or(BAD_RETRIEVED)
}

fn result(value: &Value) -> Option<Retrieved> {
    let Some(fields) = value.as_object().map(Fields) else {
        return id(value).map(|id| Retrieved {
            id,
            ..Retrieved::default()
        });
    };
    Some(Retrieved {
        id: id(fields.get("id")?)?,
        labels: fields.chunk_labels().ok()?,
        score: match fields.get("score") {
            Some(score) => Some(number(score)?),
            None => None,
        },
        text: fields.text("text").ok()?,
    })
}

pub(crate) fn read_relevant(value: &Value) -> Result<Grades, EventError> {
    let judged: Option<Vec<_>> = match value {
        // A table's export gives every row every id, with null where it was not judged.
        Value::Object(grades) => (grades.iter().filter(|(_, grade)| !grade.is_null()))
            .map(|(id, grade)| Some((id.trim().to_owned(), number(grade)?)))
            .collect(),
        Value::Array(items) => items.iter().map(judgment).collect(),
        _ => None,
    };
    let mut grades = Grades::new();
    for (id, grade) in judged.ok_or(BAD_RELEVANT)? {
        if grades.insert(id, grade).is_some_and(|other| other != grade) {
            return Err(BAD_RELEVANT);
        }
    }
    Ok(grades)
}

/// An object must have a `grade`. No default is assumed, because a grade under another key might be
/// 0.
fn judgment(value: &Value) -> Option<(String, f64)> {
    match value.as_object().map(Fields) {
        Some(fields) => Some((id(fields.get("id")?)?, number(fields.get("grade")?)?)),
        None => Some((id(value)?, 1.0)),
    }
}

fn id(value: &Value) -> Option<String> {
    let text = scalar_text(value).filter(|_| !value.is_boolean())?;
    Some(text.trim().to_owned()).filter(|id| !id.is_empty())
}

fn number(value: &Value) -> Option<f64> {
    let number = match value {
        Value::String(text) => text.trim().parse().ok(),
        Value::Bool(truth) => Some(f64::from(u8::from(*truth))),
        _ => value.as_f64(),
    };
    number.filter(|number| number.is_finite())
}

pub(crate) fn write_retrieved(results: &[Retrieved]) -> Value {
    let write = |result: &Retrieved| {
        if result.labels.is_empty() && result.score.is_none() && result.text.is_none() {
            return json!(result.id);
        }
        let labels = Some(&result.labels).filter(|labels| !labels.is_empty());
        let fields = [
            ("id", json!(result.id)),
            ("labels", json!(labels)),
            ("score", json!(result.score)),
            ("text", json!(result.text)),
        ];
        fields
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .collect()
    };
    results.iter().map(write).collect()
}
