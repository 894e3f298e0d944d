//! What each release stored still opens. A release's folder is written once, by that release, and
//! is never edited: a change that fails here needs a migration.

use std::path::Path;

use serde_json::{Value, json};

use crate::harness::Project;

fn first_release() -> Project {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/reenact/released/0.1.0");
    Project::copy_of(&folder)
}

/// Later releases may add keys.
#[track_caller]
fn assert_holds(found: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&found[key], value, "{key}");
    }
}

#[test]
fn a_run_folder_is_reported_shown_and_audited() {
    let project = first_release();
    let summary = project.reenact("report run --json").exits(0).json();
    assert_holds(&summary["calls"], json!({"sent": 14, "failed": 0}));
    assert_holds(
        &summary["arms"][1],
        json!({"name": "decoys", "answered": 2}),
    );
    let shown = project.reenact("show run e001").exits(0);
    shown.prints("Event e001, arm decoys,");
    project.reenact("audit run").exits(0).prints("Passed.");
}

#[test]
fn its_run_gets_a_verdict_and_fails_its_audit_once_a_figure_is_edited() {
    let project = first_release();
    let summary = project.reenact("report run --json").exits(0).json();
    assert_eq!(summary["arms"][1]["verdict"], "inconclusive");
    let mut stored: Value = serde_json::from_str(&project.read("run/summary.json")).unwrap();
    stored["arms"][1]["metrics"]["recall"]["mean"] = json!(0.123);
    project.write("run/summary.json", stored.to_string());
    project.reenact("audit run").exits(4).prints("recall.mean");
}

#[test]
fn its_shards_merge_into_the_run() {
    let project = first_release();
    let merge = "merge shards/0 shards/1 --out merged --json";
    let merged = project.reenact(merge).exits(0).json();
    let whole = project.reenact("report run --json").exits(0).json();
    let means = |summary: &Value| summary["arms"][1]["metrics"]["recall"]["mean"].clone();
    assert_eq!(means(&merged), means(&whole));
    assert_eq!(merged["calls"]["sent"], whole["calls"]["sent"]);
    project.reenact("audit merged").exits(0).prints("Passed.");
}

/// Runs the experiment again. The judge's prompt has changed since, so only it is asked anew.
#[track_caller]
fn assert_replays_are_cached(project: &Project, flags: &str) {
    let command = format!("run experiment.toml --out again --json {flags}");
    let again = project.reenact(command.trim_end()).exits(0).json();
    assert_holds(&again["calls"], json!({"sent": 10, "cached": 8}));
    let journal = project.read_lines("again/journal.jsonl");
    let replays = journal
        .iter()
        .filter(|line| line["call"]["purpose"]["replay"].is_object());
    let statuses: Vec<_> = replays.map(|line| &line["status"]).collect();
    assert_eq!(statuses, ["cached"; 8]);
}

#[test]
fn its_replays_are_not_bought_again() {
    let project = first_release();
    project.reenact("cache rebuild run").exits(0);
    assert_replays_are_cached(&project, "");
}

#[test]
fn a_cache_answers_with_no_rebuilding() {
    assert_replays_are_cached(&first_release(), "--cache cache");
}

#[test]
fn a_canary_keeps_its_turns_flags_and_pairs() {
    let project = first_release();
    let report = "canary report canary.toml --json --events flagged.jsonl";
    let report = project.reenact(report).exits(0).json();
    let units = |arm: &str| &report["split"][arm]["units"];
    assert_holds(units("incumbent"), json!({"counted": 2, "flagged": 1}));
    assert_holds(units("candidate"), json!({"counted": 3, "flagged": 0}));
    assert_eq!(report["shadow"]["scores"][0]["conversations"], 2);
    let events = project.read_lines("flagged.jsonl");
    let flagged = events.iter().filter(|event| event["corrected"] == true);
    assert_eq!((events.len(), flagged.count()), (5, 1));
}
