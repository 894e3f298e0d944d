//! The types of `summary.json`.

pub use reenact_analysis::{
    ActionCounts, Against, Arm, Attribution, Basis, Calls, ChangeKind, Check, Contrast, Direction,
    Effect, Ending, FactorEffect, Finding, Found, GradedBy, Grades, InstrumentSpec, Interaction,
    JudgeIdentity, Labelled, LoggedChange, LoggedGroup, LoggedRecall, Measures, Metric, Noise,
    Outcomes, Paired, Reproduction, Scale, Source, Stages, StandIn, Status, StratumEffect, Summary,
    Sweep, SweepDose, Tape, Thresholds, Usage, Variance, Verdict,
    comparison::{Comparison, Losers, Pairing, Shape, VanishedLine},
    gates::{Gate, GateStatus, Stage},
    retrieval::{Abstentions, ArmRetrieval, Citations, Queries, Retrieval},
    slices::Slice,
};
