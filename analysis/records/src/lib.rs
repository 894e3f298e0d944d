//! Defines the records that planning, running and analysis share.
//!
//! | Modules | What they hold |
//! |---|---|
//! | `study`, `judge` | A [`Study`], which is an experiment's design |
//! | `row`, `fields`, `retrieval` | A [`TrialRow`], which is one trial's result |
//! | `attribution`, `comparison`, `gates` | What those features add to a study or a row |
//! | `instrument` | An [`InstrumentSpec`], which says how to read a score |
//! | `verdict`, `outlook` | The verdicts, and which of them a planned variant can get |
//! | `model_name` | Whether two names refer to one model |
//!
//! Internal to Reenact: this API may change in any release, except for the types that
//! `reenact-orchestrator` publishes.

mod attribution;
mod comparison;
mod early_stop;
mod fields;
mod gates;
mod instrument;
mod judge;
mod model_name;
mod outlook;
mod retrieval;
mod row;
mod study;
mod verdict;

pub use attribution::{AttributionDesign, LoggedGroup, LoggedGroups, LoggedRecall};
pub use comparison::{
    BASELINE, CANDIDATE, ComparedRow, ComparisonDesign, Conflict, Pairing, Shape,
};
pub use early_stop::EarlyStopDesign;
pub use fields::{Confusion, FieldCount, FieldsRow, Invalid};
pub use gates::{Breach, BreachKind, GateDesign, Limit, Rule};
pub use instrument::score::*;
pub use instrument::{
    Direction, InstrumentSpec, Measures, Scale, Source, built_in_position, without_k,
};
pub use judge::{Against, JudgeDesign, JudgeKind};
pub use model_name::same_model;
pub use outlook::Outlook;
pub use retrieval::{Citations, RetrievalRow};
pub use row::{
    ActionCounts, CONTROL, FactCounts, Found, GradePair, Graded, GradedProbe, Judged, Orders,
    Outcome, PaddingAim, ROW_FORMAT, Reference, Score, SmallProbe, TapeCounts, Trailing, TrialRow,
    TrialUsage, grade_of_score,
};
pub use study::{
    ArmDesign, ChangeKind, DoseDesign, METHOD, StandIn, Stratum, Study, Thresholds, first_method,
};
pub use verdict::{Basis, Verdict};
