//! The README's blocks. `table` has the commands in its table and its sentences.

use std::path::Path;

use reenact_canary::Canary;
use serde_json::json;

use super::markdown::blocks;
use super::page;
use super::reader::{Reader, steps};
use crate::examples::assert_finds;
use crate::harness::{Project, sale};

#[test]
fn the_first_screen_runs_and_finds_the_long_context_alone() {
    let mut reader = Reader::new();
    let plan = reader
        .project
        .reenact("plan experiments/upgrade.toml --json");
    let plan = plan.exits(0).json();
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

#[test]
fn its_experiment_plans_and_any_canary_loads() {
    let readme = page("README.md");
    let (canaries, experiments): (Vec<_>, Vec<_>) =
        (blocks(&readme, "toml").into_iter()).partition(|block| block.contains("incumbent"));
    for canary in canaries {
        Canary::parse(Path::new("canary.toml"), canary).unwrap();
    }
    assert_eq!(experiments.len(), 1);
    let project = Project::empty();
    let mut event = sale(1);
    event["model"] = json!("claude-sonnet-5-5");
    project.write_lines("events.jsonl", &[event]);
    project.write("docs/tides.txt", "The tide turns twice a day.");
    project.write("x.toml", experiments[0]);
    let plan = project.reenact("plan x.toml --json").exits(0).json();
    assert_eq!(plan["arms"][2]["name"], "long-context");
}
