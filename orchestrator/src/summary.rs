//! The types of `summary.json`.

pub use reenact_analysis::{
    ActionCounts, Against, Arm, Attribution, Calls, ChangeKind, Check, Contrast, Effect, Ending,
    FactorEffect, Finding, Found, Interaction, JudgeIdentity, Labelled, LoggedChange, LoggedGroup,
    LoggedRecall, Metric, Noise, Outcomes, Reproduction, Stages, StandIn, Status, StratumEffect,
    Summary, Sweep, SweepDose, Tape, Thresholds, Usage, Variance,
    comparison::{Comparison, Losers, Pairing, Shape, VanishedLine},
    gates::{Gate, GateStatus, Stage},
    retrieval::{Abstentions, ArmRetrieval, Citations, Queries, Retrieval},
    slices::Slice,
};
