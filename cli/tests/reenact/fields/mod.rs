//! `[fields]`: answers that are JSON or a label.

mod json;
mod labels;
mod public_data;

use serde_json::{Value, json};

use crate::harness::{Project, Summary};

const EVENTS: usize = 60;

fn event(n: usize, answer: &str, expected: Value) -> Value {
    json!({"id": format!("e{n}"), "model": "old", "expected": expected, "messages": [
        {"role": "user", "content": format!("Read ticket B-{n}?")},
        {"role": "assistant", "content": answer},
    ]})
}

fn log(event: impl Fn(usize) -> Value) -> Vec<Value> {
    (0..EVENTS).map(event).collect()
}

fn two_logs(baseline: &[Value], candidate: &[Value], settings: &str) -> Project {
    let project = Project::empty();
    project.write_lines("a.jsonl", baseline);
    project.write_lines("b.jsonl", candidate);
    project.write("c.toml", settings);
    project
}

const COMPARE: &str = "compare a.jsonl b.jsonl --config c.toml --out run --json";

fn compare(baseline: &[Value], candidate: &[Value], settings: &str) -> (Project, Summary) {
    let project = two_logs(baseline, candidate, settings);
    let summary = project.reenact(COMPARE).exits(0).summary();
    (project, summary)
}

fn count(right: usize, total: usize) -> Value {
    json!({"right": right, "total": total})
}
