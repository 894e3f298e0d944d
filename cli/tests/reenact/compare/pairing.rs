//! Logs that do not pair off, and settings that do not apply.

use serde_json::json;

use super::{COMPARE, log, project, whole};
use crate::harness::assert_has;

#[test]
fn events_are_joined_by_id_and_the_unpaired_are_counted() {
    let mut candidate = log(103, whole).split_off(2);
    candidate[0]["messages"][1]["content"] = json!("Where is the depot?");
    candidate.reverse();
    let project = project(&log(100, whole), &candidate);
    let summary = project.reenact(COMPARE).exits(0).summary();
    let counts = ["pairs", "only_baseline", "other_question", "only_candidate"];
    assert_eq!(
        counts.map(|key| summary["comparison"][key].clone()),
        [97, 2, 1, 3]
    );
    let recall = summary.metric("candidate", "recall");
    assert_eq!([&recall["n"], &recall["unscored"]], [97, 3]);
    assert_eq!(recall["effect"], 0.0);
    assert_eq!(summary.checks("warn"), ["pairing"]);
    assert_has(
        summary["headline"].as_str().unwrap(),
        "6 events could not be paired",
    );
}

#[test]
fn missing_candidates_never_look_clean() {
    let some = project(&log(100, whole), &log(85, whole)).reenact(COMPARE);
    assert_eq!(
        some.exits(0).summary().metric("candidate", "recall")["finding"],
        "inconclusive"
    );

    let many = project(&log(100, whole), &log(60, whole)).reenact(COMPARE);
    let summary = many.exits(4).summary();
    assert_eq!(summary.checks("fail"), ["pairing"]);
    assert_eq!(summary.metric("candidate", "recall")["finding"], "withheld");
}

#[test]
fn ids_that_are_out_of_step_fail_the_check() {
    let shifted = log(40, |n| {
        let mut event = whole(n + 1);
        event["id"] = json!(format!("q{n}"));
        event
    });
    let output = project(&log(40, whole), &shifted).reenact(COMPARE).exits(4);
    assert_has(
        output.summary().message("pairing"),
        "Under 40 ids the logs ask different questions",
    );
}

#[test]
fn doubled_ids_and_logs_with_none_in_common_are_refused() {
    let doubled = project(&log(2, whole), &[whole(1), whole(2), whole(1)]);
    doubled
        .reenact(COMPARE)
        .exits(2)
        .says("b.jsonl:3: duplicate id: line 1");
    let apart = project(&[whole(1)], &[whole(2)]);
    apart
        .reenact(COMPARE)
        .exits(2)
        .says("the same `id` in both logs");
    assert!(!apart.path("run").exists());
}

#[test]
fn settings_for_a_replay_are_refused_at_their_line() {
    let project = project(&log(2, whole), &log(2, whole));
    for (setting, key) in [
        ("events = 'a.jsonl'", "events"),
        ("repeats = 2", "repeats"),
        ("variants = [{ name = 'v' }]", "variants"),
        ("replay = { tools = 'tape' }", "replay"),
        ("facts = { file = 'facts.jsonl' }", "file"),
        ("judges = [{ model = 'j', against = 'logged' }]", "against"),
    ] {
        project.write("c.toml", format!("seed = 1\n{setting}\n"));
        let output = project.reenact(&format!("{COMPARE} --config c.toml"));
        output
            .exits(2)
            .says("c.toml:2: ")
            .says(&format!("remove `{key}`"));
    }
}
