//! `reenact calibrate`, on each of its three inputs.

mod choosing;
mod public_data;
mod recorded;
mod runs;
mod standing;
mod studies;

use serde_json::{Value, json};

use crate::harness::Project;

/// Pairs from rows of a count, a label, and each judge's two verdicts, as in `(3, "a", "aa tb")`.
/// `t` is a tie and `-` is null. The judges are `j0`, `j1` and so on.
fn pairs(rows: &[(usize, &str, &str)]) -> Vec<Value> {
    let winner = |letter: &str| match letter {
        "t" => json!("tie"),
        "-" => Value::Null,
        letter => json!(letter),
    };
    let pair = |&(count, label, verdicts): &(usize, &str, &str)| {
        let mut pair = json!({"question": "Which?", "answer_a": "This.", "answer_b": "That."});
        pair["label"] = winner(label);
        for (judge, both) in verdicts.split_whitespace().enumerate() {
            pair["verdicts"][format!("j{judge}")] =
                json!({"ab": winner(&both[..1]), "ba": winner(&both[1..])});
        }
        vec![pair; count]
    };
    rows.iter().flat_map(pair).collect()
}

fn calibrated(pairs: &[Value]) -> Value {
    let project = Project::empty();
    project.write_lines("pairs.jsonl", pairs);
    let output = project.reenact("calibrate pairs.jsonl --json").exits(0);
    assert_eq!(project.list("."), ["pairs.jsonl"]);
    output.json()
}

/// One key of every judge.
fn column(calibration: &Value, key: &str) -> Value {
    let judges = calibration["judges"].as_array().unwrap().iter();
    judges.map(|judge| judge[key].clone()).collect()
}

#[track_caller]
fn assert_close(value: &Value, expected: f64) {
    let close = value
        .as_f64()
        .is_some_and(|value| (value - expected).abs() < 1e-6);
    assert!(close, "{value} is not {expected}");
}
