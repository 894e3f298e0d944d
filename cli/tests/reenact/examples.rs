//! The shipped experiments do what their comments say.

use std::{fs, path::Path};

use serde_json::json;

use crate::harness::{Project, Summary, assert_has, sales};
use crate::manual::{ROOT, page};

/// A copy of `experiments/`, so that results stay out of the checkout.
pub fn examples() -> Project {
    let project = Project::empty();
    for folder in ["experiments", "experiments/canary", "experiments/data"].map(Path::new) {
        for entry in fs::read_dir(Path::new(ROOT).join(folder))
            .unwrap()
            .flatten()
        {
            if entry.path().is_file() {
                project.write(
                    folder.join(entry.file_name()),
                    fs::read(entry.path()).unwrap(),
                );
            }
        }
    }
    project
}

#[track_caller]
pub fn assert_finds(summary: &Summary, arm: &str, finding: &str) {
    let findings = ["recall", "judge"].map(|name| &summary.metric(arm, name)["finding"]);
    assert_eq!(findings, [finding; 2], "{arm}");
}

#[test]
fn naive_replay_is_warned_of_and_stops_at_the_pilot() {
    let project = examples();
    let plan = project
        .reenact("plan experiments/naive-replay.toml")
        .exits(0);
    plan.prints("supports only 0% of the logged answers' facts");
    let run = project
        .reenact("run experiments/naive-replay.toml --json")
        .exits(4);
    let summary = run.says("Stopped at the pilot").summary();
    assert_eq!(summary.checks("fail"), ["fidelity"]);
    assert_has(summary.message("fidelity"), "the log lacks the evidence");
    assert_eq!(summary["calls"]["sent"], 21);
    assert_eq!(summary.metric("rollback", "recall")["finding"], "withheld");
}

#[test]
fn a_biased_judges_half_is_withheld_with_or_without_keep_going() {
    let project = examples();
    let run = "run experiments/biased-judge.toml --json";
    let pilot = project.reenact(run).exits(4).summary();
    assert_eq!(pilot.checks("fail"), ["judge judge"]);
    assert_eq!(pilot["complete"], false);
    assert_finds(&pilot, "long-context", "withheld");

    let whole = project
        .reenact(&format!("{run} --keep-going"))
        .exits(4)
        .summary();
    let judge = whole.metric("long-context", "judge");
    assert_eq!(whole["complete"], true);
    assert_eq!(
        (&judge["mean"], &judge["finding"]),
        (&json!(0.5), &json!("withheld"))
    );
    assert_eq!(whole.metric("long-context", "recall")["finding"], "worse");
    assert_eq!(project.list("results/biased-judge").len(), 1);
}

#[test]
fn a_wordier_model_is_not_found_better() {
    let summary = examples()
        .reenact("run experiments/wordy.toml --json")
        .exits(0)
        .summary();
    assert_finds(&summary, "wordy", "equivalent");
    let length = |arm| summary.arm(arm)["usage"]["answer_chars"].as_f64().unwrap();
    assert!(length("wordy") > 1.5 * length("control"));
}

#[test]
fn retrieved_text_is_evidence_without_any_tool() {
    let run = examples().reenact("run experiments/retrieved-text.toml --json");
    let summary = run.exits(0).summary();
    assert_finds(&summary, "long-context", "worse");
    assert_finds(&summary, "rollback", "equivalent");
    assert_eq!(summary.arm("control")["usage"]["tool_calls"], 0.0);
}

#[test]
fn the_local_example_plans() {
    let plan = examples()
        .reenact("plan experiments/local.toml --json")
        .exits(0)
        .json();
    assert_eq!((&plan["events"], &plan["calls"]), (&json!(30), &json!(180)));
    assert_eq!(plan["cost_usd"], json!({"low": 0.0, "high": 0.0}));
}

#[test]
fn the_claude_example_plans_with_no_key() {
    let (project, mut events) = (examples(), sales(130));
    for event in &mut events {
        event["model"] = "claude-sonnet-5-5".into();
    }
    project.write_lines("experiments/my-events.jsonl", &events);
    let plan = project
        .reenact("plan experiments/claude.toml --json")
        .exits(0)
        .json();
    let arms = plan["arms"].as_array().unwrap();
    let sizes: Vec<_> = arms.iter().map(|arm| &arm["events"]).collect();
    assert_eq!(sizes, [120; 5]);
    // Five arms of two steps and two verdicts each, and the probe's forty pairs in both orders.
    assert_eq!(plan["calls"], 120 * 5 * 4 + 80);
    assert!(plan["cost_usd"]["low"].as_f64().unwrap() > 0.0);
    assert_eq!(project.list("."), ["experiments"]);
}

/// The README's test runs that example.
#[test]
fn init_writes_the_upgrade_example() {
    let project = Project::empty();
    project.reenact("init").exits(0);
    assert_eq!(
        project.read("experiment.toml"),
        page("experiments/upgrade.toml").replace("\"data/", "\"")
    );
    for name in ["events.jsonl", "padding.txt"] {
        let shipped = page(format!("experiments/data/{name}"));
        assert!(project.read(name) == shipped, "{name} differs");
    }
}

#[test]
fn init_leaves_a_folder_with_work_in_it_alone() {
    let project = Project::empty();
    project.write("experiment.toml", "mine");
    project.reenact("init").exits(2).says("is not empty");
    assert_eq!(project.list("."), ["experiment.toml"]);
    assert_eq!(project.read("experiment.toml"), "mine");
}
