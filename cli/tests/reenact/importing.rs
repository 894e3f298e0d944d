//! `reenact import`

use serde_json::json;

use crate::harness::{Project, sales};

#[test]
fn a_file_of_the_wrong_kind_is_told_which_command_comes_first() {
    let project = Project::empty();
    project.write(
        "cases.jsonl",
        r#"{"id": "a", "question": "Why?", "answer": "Because."}"#,
    );
    project
        .reenact("import cases.jsonl -o events.jsonl")
        .exits(0);
    for (command, advice) in [
        ("compare cases.jsonl cases.jsonl", "`reenact import`"),
        ("observe events.jsonl", "`--model NAME`"),
        (
            "run events.jsonl",
            "`reenact observe EVENTS --propose FILE`",
        ),
    ] {
        let said = project.reenact(command).exits(2).stderr;
        assert!(said.contains(advice), "{command}: {said}");
    }
}

#[test]
fn a_log_with_no_events_is_bad_input_and_the_report_says_why() {
    let project = Project::empty();
    project.write("log.csv", "ask,said\nQ,A\n");
    let output = project.reenact("import log.csv -o events.jsonl --json");
    let report = output.exits(2).says("no events were found").json();
    assert_eq!(report["skipped"][0]["places"][0], "log.csv:2");
    assert_eq!(
        report["next"],
        "reenact import log.csv -o events.jsonl --map question=ask --map answer=said"
    );
    assert_eq!(project.list("."), ["log.csv"]);
    project
        .reenact("import log.csv -o events.jsonl --map question=ask --map answer=said")
        .exits(0)
        .prints("Wrote 1 event to events.jsonl")
        .prints("Kept: 0 with a system prompt")
        .prints("--map answer=said --model NAME");
}

#[test]
fn the_next_command_works_for_any_number_of_models() {
    for (models, next) in [
        (1, "observe events.jsonl"),
        (2, "observe events.jsonl --propose experiment.toml"),
        (3, "observe events.jsonl"),
    ] {
        let project = Project::empty();
        let rows = [
            "question,answer,model",
            "Q,A,heron-1",
            "R,B,heron-mini",
            "S,C,other",
        ];
        project.write("log.csv", rows[..=models].join("\n"));
        let output = project.reenact("import log.csv -o events.jsonl --json");
        assert_eq!(output.exits(0).json()["next"], format!("reenact {next}"));
        project.reenact(next).exits(0);
    }
}

#[test]
fn the_next_command_works_for_few_ratings_and_for_tools_without_schemas() {
    let rated = (0..12).map(|n| {
        let flag = [json!(true), json!(true), json!(false)].get(n).cloned();
        json!({"question": format!("Q{n}"), "answer": "A", "model": "heron-1", "corrected": flag})
    });
    let bare = sales(4).into_iter().enumerate().map(|(n, mut event)| {
        event["model"] = ["heron-1", "heron-2"][n % 2].into();
        event.as_object_mut().unwrap().remove("tools");
        event
    });
    for log in [Vec::from_iter(rated), Vec::from_iter(bare)] {
        let project = Project::empty();
        project.write_lines("log.jsonl", &log);
        let output = project.reenact("import log.jsonl -o events.jsonl --json");
        let report = output.exits(0).json();
        let next = report["next"].as_str().unwrap();
        project.reenact(&next["reenact ".len()..]).exits(0);
    }
}
