//! The README's blocks. `examples` has the commands in its table and its sentences.

use serde_json::json;

use super::page;
use super::reader::{Reader, steps};
use crate::examples::assert_finds;

#[test]
fn the_first_screen_runs_and_finds_the_long_context_alone() {
    let mut reader = Reader::new();
    let plan = reader
        .project
        .reenact("plan experiments/upgrade.toml --json");
    let plan = plan.exits(0).json();
    let case = json!({"question": "Who wrote Emma?", "expected": "Jane Austen",
        "answers": {"old": {"text": "Jane Austen did."}, "new": {"text": "Mary Shelley did."}}});
    reader.project.write_lines("cases.jsonl", &[case]);
    let steps = steps(&page("README.md"));
    reader.follow(steps.iter().filter(|step| !step.is_inline));

    let run = reader.project.list("results/upgrade").remove(0);
    let report = format!("report results/upgrade/{run} --json");
    let summary = reader.project.reenact(&report).exits(0).summary();
    assert_finds(&summary, "long-context", "worse");
    for innocent in ["rollback", "decoys", "fewer-tools"] {
        assert_finds(&summary, innocent, "equivalent");
    }
    assert_eq!(summary["simulated"], true);
    assert_eq!(
        (summary.checks("warn"), summary.checks("fail")),
        (vec![], vec![])
    );
    let cost = |end| plan["cost_usd"][end].as_f64().unwrap();
    let spent = summary["spent_usd"].as_f64().unwrap();
    assert!(
        (cost("low")..cost("high")).contains(&spent),
        "{spent}: {plan}"
    );
}
