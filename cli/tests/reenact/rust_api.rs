//! The supported Rust API.

use reenact_orchestrator::{Experiment, Progress, RunOptions, Status, read_summary, run, summary};

use crate::harness::Project;

macro_rules! named {
    ($($name:ident)*) => {
        [$((stringify!($name), size_of::<summary::$name>()).0),*]
    };
}

#[test]
fn every_type_in_a_summary_can_be_named() {
    let named = named!(
        Abstentions ActionCounts Against Arm ArmRetrieval Attribution Basis Calls ChangeKind Check
        Citations Comparison Contrast Direction Effect Ending FactorEffect Finding Found Gate
        GateStatus GradedBy Grades InstrumentSpec Interaction JudgeIdentity Labelled LoggedChange
        LoggedGroup LoggedRecall Losers Measures Metric Noise Outcomes Paired Pairing Queries
        Reproduction Retrieval Scale Shape Slice Source Stage Stages StandIn Status StratumEffect
        Sweep SweepDose Tape Thresholds Usage VanishedLine Variance Verdict
        Confusion FieldCount Ranked Saved
    );
    let schema = Project::empty()
        .reenact("schema summary --json")
        .exits(0)
        .json();
    let types = schema["$defs"].as_object().unwrap().keys();
    let unnamed: Vec<_> = types
        .filter(|name| !named.contains(&name.as_str()))
        .collect();
    // Only a private field has that one. Any other must be exported, and be `non_exhaustive`.
    assert_eq!(unnamed, ["JudgeKind"]);
}

#[tokio::test]
async fn a_program_plans_and_runs_an_experiment_and_can_refuse_its_cost() {
    let project = Project::empty();
    project.reenact("init example").exits(0);
    let experiment = Experiment::load(project.path("example/experiment.toml")).unwrap();
    let plans = [experiment.plan().unwrap()];
    let options = |out: &str| {
        let options = RunOptions::default().cache(project.path("cache"));
        options.out(project.path(out)).fresh_as("today")
    };

    let refused = run(&plans, &options("refused").approve(|_| false)).await;
    let refused = &refused.unwrap()[0];
    assert!(matches!(refused.status, Status::Incomplete(_)));
    assert_eq!(refused.summary.calls.sent, 0);

    let (sender, sent) = std::sync::mpsc::channel();
    let options = options("run").on_progress(move |progress| {
        if let Progress::Calls(counts) = progress {
            sender.send(counts.sent).unwrap();
        }
    });
    let finished = &run(&plans, &options).await.unwrap()[0];
    assert!(matches!(finished.status, Status::Done));
    assert_eq!(sent.try_iter().last(), Some(finished.summary.calls.sent));
    let stored = read_summary(project.path("run")).unwrap();
    assert_eq!(stored.headline, finished.summary.headline);
}
