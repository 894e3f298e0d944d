//! `reenact explain`.

mod answers;
mod embeddings;
mod groups;
mod public_data;
mod tools;

use serde_json::{Value, json};

use crate::harness::Project;

/// The first variant's part of the explanation of `run`.
fn explained(project: &Project, flags: &str) -> Value {
    let output = project
        .reenact(&format!("explain run --json {flags}"))
        .exits(0);
    output.json()["arms"][0].clone()
}

/// Event `e{n}`, whose right answer is 40.
fn question(n: usize, text: &str, is_right: bool) -> Value {
    json!({
        "id": format!("e{n}"),
        "expected": "40 days",
        "messages": [
            {"role": "user", "content": text},
            {"role": "assistant", "content": if is_right { "40 days" } else { "75 days" }},
        ],
    })
}

/// Compares two logs into `run`, and gives the summary.
fn compare(baseline: &[Value], candidate: &[Value]) -> (Project, Value) {
    let project = Project::empty();
    project.write_lines("old.jsonl", baseline);
    project.write_lines("new.jsonl", candidate);
    let summary = project
        .reenact("compare old.jsonl new.jsonl --out run --json")
        .exits(0)
        .json();
    (project, summary)
}

/// The numbers of a list of events `e{n}`, in ascending order.
fn numbers(ids: &Value) -> Vec<usize> {
    let ids = ids.as_array().unwrap().iter();
    let mut numbers = Vec::from_iter(ids.map(|id| id.as_str().unwrap()[1..].parse().unwrap()));
    numbers.sort_unstable();
    numbers
}
