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
        Abstentions ActionCounts Against Arm ArmRetrieval Attribution Calls ChangeKind Check
        Citations Comparison Contrast Effect Ending FactorEffect Finding Found Gate GateStatus
        Interaction JudgeIdentity Labelled LoggedChange LoggedGroup LoggedRecall Losers Metric Noise
        Outcomes Pairing Queries Reproduction Retrieval Shape Slice Stage Stages StandIn Status
        StratumEffect Sweep SweepDose Tape Thresholds Usage VanishedLine Variance
    );
    let schema = Project::empty()
        .reenact("schema summary --json")
        .exits(0)
        .json();
    let types = schema["$defs"].as_object().unwrap().keys();
    let unnamed: Vec<_> = types.filter(|it| !named.contains(&it.as_str())).collect();
    // Only a private field has that one. Any other must be exported, and be `non_exhaustive`.
    assert_eq!(unnamed, ["JudgeKind"]);
}
