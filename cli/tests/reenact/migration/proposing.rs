//! `reenact observe --candidate MODEL --propose`

use serde_json::{Value, json};

use crate::harness::{Project, sales};

const PROPOSE: &str = "observe events.jsonl --propose x.toml";

fn logged_on(model: &str, count: usize) -> Project {
    let project = Project::empty();
    let mut events = sales(count);
    (events.iter_mut()).for_each(|event| event["model"] = model.into());
    project.write_lines("events.jsonl", &events);
    project
}

fn propose(project: &Project, flags: &str) -> Value {
    project.reenact(&format!("{PROPOSE} {flags}")).exits(0);
    let written = project.read("x.toml");
    std::fs::remove_file(project.path("x.toml")).unwrap();
    json!(written.parse::<toml::Table>().unwrap())
}

#[test]
fn a_log_of_one_model_gets_an_experiment_that_runs_with_no_key() {
    for baseline in ["", " --logged-baseline"] {
        let project = Project::empty();
        project.write(
            "events.jsonl",
            include_str!("../../../../experiments/data/events.jsonl"),
        );
        let mut events = project.read_lines("events.jsonl");
        events.retain(|event| event["model"] == "heron-1");
        project.write_lines("events.jsonl", &events[..12]);
        let candidates = "--candidate heron-2 --candidate heron-mini --candidate heron-2";
        (project
            .reenact(&format!("{PROPOSE} {candidates}{baseline}"))
            .exits(0))
        .prints("capped at $")
        .prints("calls for about 245");
        let summary = project
            .reenact("run x.toml --out run --json")
            .exits(0)
            .json();
        let ranking = summary["ranking"].as_array().unwrap();
        assert_eq!(ranking.len(), 3);
        assert!(ranking[..2].iter().all(|entry| entry["cost_usd"].is_f64()));
        assert_eq!(summary["judge_identities"][0]["model"], "lantern-1");
        project.reenact("audit run").exits(0);
    }
}

#[test]
fn the_experiment_is_not_buried_under_a_comparison_that_was_not_asked_for() {
    let output = logged_on("heron-1", 3)
        .reenact(&format!("{PROPOSE} --candidate heron-2"))
        .exits(0);
    assert!(
        output.stdout.starts_with("The experiment"),
        "{}",
        output.stdout
    );
}

#[test]
fn each_mistake_names_the_way_on() {
    let project = logged_on("heron-1", 3);
    let refuses = |command: &str, words| drop(project.reenact(command).exits(2).says(words));
    (project.reenact("observe events.jsonl").exits(0)).prints("--candidate MODEL");
    refuses(PROPOSE, "--candidate MODEL");
    refuses("observe events.jsonl --candidate heron-2", "--propose FILE");
    refuses(
        "observe events.jsonl --candidate a --candidate b",
        "--propose FILE",
    );
    refuses(
        &format!("{PROPOSE} --candidate heron-1"),
        "in place of the logged one",
    );
    refuses(&format!("{PROPOSE} --candidate heron-2 --margin 5"), "0.05");
    let mut events = sales(4);
    events[0]["model"] = "heron-1".into();
    project.write_lines("events.jsonl", &events);
    refuses(&format!("{PROPOSE} --candidate heron-2"), "--baseline");
    assert_eq!(project.list("."), ["events.jsonl"]);
    let written = propose(&project, "--candidate heron-2 --baseline old");
    assert_eq!(
        written["sample"],
        json!([{"where": {"model": "old"}, "n": 3}])
    );
}

#[test]
fn the_sample_follows_the_margin_and_counts_conversations() {
    let project = logged_on("heron-1", 300);
    let size = |flags: &str| {
        let written = propose(&project, &format!("--candidate heron-2 {flags}"));
        written["sample"][0]["n"].as_u64().unwrap()
    };
    assert_eq!(
        [size(""), size("--margin 0.2"), size("--margin 0.05")],
        [245, 61, 300]
    );
    let mut events = project.read_lines("events.jsonl");
    for (n, event) in events.iter_mut().enumerate() {
        event["conversation"] = format!("c{}", n / 4).into();
    }
    project.write_lines("events.jsonl", &events);
    assert!(size("--margin 0.2") > 80);
}

#[test]
fn the_judge_is_of_a_family_that_is_not_on_trial() {
    let project = logged_on("claude-sonnet-5-5", 3);
    for (candidate, family) in [("claude-sonnet-5-6", "gpt"), ("gpt-6.2-sol", "gemini")] {
        let written = propose(&project, &format!("--candidate {candidate}"));
        assert!(
            written["judges"][0]["model"]
                .as_str()
                .unwrap()
                .starts_with(family)
        );
        assert!(written["budget_usd"].as_f64() >= Some(1.0));
        assert_eq!(written.get("replay"), None);
    }
}

#[test]
fn a_retired_model_is_not_called() {
    let project = logged_on("gemini-3.1-flash-lite-preview", 3);
    let written = propose(&project, "--candidate claude-sonnet-5-6");
    assert_eq!(written["replay"], json!({"baseline": "logged"}));
}
