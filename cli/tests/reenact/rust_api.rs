//! The supported Rust API.

use reenact_orchestrator::summary;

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
