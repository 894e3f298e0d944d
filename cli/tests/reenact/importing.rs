//! `reenact import`, and the walk-through that starts with it.

use std::{fs, path::Path};

use crate::harness::{Project, assert_has};

#[test]
fn a_log_with_no_events_is_bad_input_and_the_report_says_why() {
    let project = Project::empty();
    project.write("log.csv", "ask,said\nQ,A\n");
    let output = project.reenact("import log.csv -o events.jsonl --json");
    let report = output.exits(2).says("no events were found").json();
    assert_eq!(report["skipped"][0]["places"][0], "log.csv:2");
    assert_eq!(project.list("."), ["log.csv"]);
    project
        .reenact("import log.csv -o events.jsonl --map question=ask --map answer=said")
        .exits(0)
        .prints("Wrote 1 event to events.jsonl")
        .prints("Next: reenact observe events.jsonl --propose experiment.toml");
}

#[test]
fn the_walkthrough_runs_and_prints_what_its_page_shows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let export = "experiments/data/langfuse.jsonl";
    let project = Project::empty();
    project.write(export, fs::read(root.join(export)).unwrap());
    let page = fs::read_to_string(root.join("docs/walkthrough.md")).unwrap();
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let (mut commands, mut printed) = (0, String::new());
    for block in page.split("```").skip(1).step_by(2) {
        if let Some(arguments) = block.strip_prefix("sh\nreenact ") {
            printed = words(&project.reenact(arguments).exits(0).stdout);
            commands += 1;
        } else {
            for shown in block.strip_prefix("text\n").unwrap().split('…') {
                assert_has(&printed, &words(shown));
            }
        }
    }
    assert_eq!(commands, 3);
}
