//! The shipped example, in which a library upgrade drops a line from 30 of 200 prompts.

use std::{env, process::Command};

use serde_json::json;

use crate::{
    harness::{Project, assert_has},
    manual::{block, page},
};

const LOGS: [&str; 2] = ["baseline.jsonl", "candidate.jsonl"];

fn shipped(name: &str) -> String {
    page(format!("experiments/library-upgrade/{name}"))
}

#[test]
fn the_upgrade_is_worse_and_the_lost_line_is_named() {
    let project = Project::empty();
    for name in LOGS {
        project.write(name, shipped(name));
    }
    let output = project.reenact("compare baseline.jsonl candidate.jsonl --out run --full");
    let short = project.reenact("report run").exits(0).stdout;
    let text = output.exits(0).stdout + &short;
    let summary: serde_json::Value =
        serde_json::from_str(&project.read("run/summary.json")).unwrap();
    assert_eq!(summary["arms"][0]["name"], "baseline");
    assert_eq!(summary["arms"][1]["metrics"]["recall"]["finding"], "worse");
    let lines = &summary["comparison"]["losers"]["lines"];
    assert_eq!(lines.as_array().unwrap().len(), 1);
    assert_eq!(lines[0]["shape"], json!("SKU: …"));
    let count = |key: &str| lines[0][key].as_u64().unwrap();
    assert_eq!(count("losers") + count("others"), 30);

    for word in ["control", "variant", "replay", "fidelity", "tape", "kx-"] {
        assert!(!text.to_lowercase().contains(word), "{word} is in:\n{text}");
    }
    let manual = page("docs/compare.md");
    let flowed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in block(&manual, "text").split("\n…\n") {
        assert_has(&flowed(&short), &flowed(part));
    }
    let told = project.reenact("power --from run --effect 0.05");
    let told = told.exits(0).prints("compare both pipelines on");
    assert!(!told.stdout.contains("replay") && !told.stdout.contains("repeat"));
    let sized = project.reenact("power --from run --effect 0.05 --json");
    // Correct answers need the most: 2.8² × 0.15 × 0.85 / 0.05² is 400, before the guard.
    assert!((400..450).contains(&sized.exits(0).json()["events"].as_u64().unwrap()));
    let ids = |name| -> Vec<_> {
        let lines = project.read_lines(name).into_iter();
        lines.map(|event| event["id"].clone()).collect()
    };
    assert_eq!(ids("run/events.jsonl"), ids("run/candidate.jsonl"));
}

#[test]
#[ignore = "needs REENACT_TEST_PYTHON"]
fn python_peers_the_script_gives_the_shipped_logs() {
    let project = Project::empty();
    project.write("app.py", shipped("app.py"));
    let python = env::var("REENACT_TEST_PYTHON").expect("REENACT_TEST_PYTHON must name a Python");
    let mut command = Command::new(python);
    let status = command.env_clear().arg(project.path("app.py")).status();
    assert!(status.unwrap().success());
    for name in LOGS {
        assert!(project.read(name) == shipped(name), "{name} differs");
    }
}
