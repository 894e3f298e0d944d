//! Retrieval scores, from events and from TREC files.

mod answers;
mod public_data;
mod rankings;
mod trec;

use serde_json::Value;

use crate::harness::Project;

/// A score in the folder `out`, as `trials.jsonl` has it.
#[track_caller]
fn score(project: &Project, arm: &str, event: &str, name: &str) -> Value {
    let rows = project.read_lines("out/trials.jsonl");
    let row = rows
        .iter()
        .find(|row| row["arm"] == arm && row["event"] == event);
    let score = &row.expect("no such row")["scores"][name];
    score.get("value").unwrap_or(score).clone()
}
