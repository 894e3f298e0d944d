//! The types of `summary.json`.

pub use reenact_analysis::{
    Abstentions, Arm, ArmRetrieval, Attribution, Check, Comparison, Contrast, FactorEffect,
    Finding, Gate, GateStatus, GradedBy, Grades, Interaction, JudgeIdentity, Labelled,
    LoggedChange, Losers, Metric, Noise, Outcomes, Paired, Queries, Ranked, Reproduction,
    Retrieval, Slice, Stage, Stages, Status, StratumEffect, Summary, Sweep, SweepDose, Tape, Usage,
    VanishedLine, Variance,
};
pub use reenact_analysis::{Calls, Ending, Saved};
pub use reenact_records::{
    ActionCounts, Against, Basis, ChangeKind, Citations, Confusion, Direction, FieldCount, Found,
    InstrumentSpec, LoggedGroup, LoggedRecall, Measures, Pairing, Scale, Shape, Source, StandIn,
    Thresholds, Verdict,
};
pub use reenact_stats::Effect;
