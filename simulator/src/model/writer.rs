//! Writes instructions that might mend the broken answers that the model was shown.

use serde::Deserialize;
use serde_json::{Value, json};

use super::figure::Figure;
use super::text;

/// Advice that would fit any examples, and mends nothing.
const PLATITUDES: [&str; 2] = [
    "Think carefully before you answer.",
    "Keep answers short and polite.",
];

/// A user message that asks for additions to a system prompt.
#[derive(Deserialize)]
pub(super) struct Task {
    broken_examples: Vec<Value>,
}

impl Task {
    /// One instruction for each kind of figure in the examples, since any of them may be the one at
    /// fault. The kind that is in most examples comes first, after a platitude.
    pub fn run(&self) -> Value {
        let examples = |kind| {
            let having = self
                .broken_examples
                .iter()
                .filter(|example| has(example, kind));
            (having.count(), kind)
        };
        let mut kinds = Vec::from(Figure::ALL.map(examples));
        kinds.retain(|(count, _)| *count > 0);
        kinds.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
        let fitting = kinds
            .iter()
            .map(|(_, kind)| format!("Copy every {} exactly as the records give it.", kind.name()));
        let mut instructions = Vec::from(PLATITUDES.map(String::from));
        instructions.splice(1..1, fitting);
        json!({"instructions": instructions})
    }
}

fn has(example: &Value, kind: Figure) -> bool {
    match example {
        Value::String(text) => text::statements(text)
            .iter()
            .any(|statement| kind.is_in(statement)),
        Value::Array(items) => items.iter().any(|item| has(item, kind)),
        Value::Object(fields) => fields.values().any(|field| has(field, kind)),
        _ => false,
    }
}
