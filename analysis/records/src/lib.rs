mod attribution;
mod comparison;
mod gates;
mod instrument;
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
pub use gates::{Breach, BreachKind, GateDesign, Rule};
pub use instrument::score::{
    ABSTENTION, ACTIONS, CHANGED, CITATION_CORRECTNESS, CONTEXT_PRECISION, CORRECT, DECLINED,
    FACT_F1, FIDELITY, GROUNDING, HIT_AT, MRR, NDCG_AT, PANEL, PREFERENCE, RECALL, RECALL_AT,
    WRONG,
};
pub use instrument::{Direction, InstrumentSpec, Measures, Scale, Source, without_k};
pub use model_name::same_model;
pub use outlook::Outlook;
pub use retrieval::{Citations, RetrievalRow};
pub use row::{
    ActionCounts, CONTROL, FactCounts, Found, GradePair, Graded, GradedProbe, Judged, Orders,
    Outcome, PaddingAim, ROW_FORMAT, Reference, Score, SmallProbe, TapeCounts, Trailing, TrialRow,
    TrialUsage, grade_of_score,
};
pub use study::first_method;
pub use study::{
    Against, ArmDesign, ChangeKind, DoseDesign, JudgeDesign, JudgeKind, METHOD, StandIn, Stratum,
    Study, Thresholds,
};
pub use verdict::{Basis, Verdict};
