//! `reenact import`

use crate::harness::Project;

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
