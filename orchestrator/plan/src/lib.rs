//! Checks an experiment against its events, without sending anything.
//!
//! - `experiment` reads the file as it is written.
//! - `resolve` turns its settings into a [`TrialPlan`], which says what to do with any one event.
//!   `attribution`, `gates` and `retrieval` resolve their own tables, and `instruments` lists the
//!   scores that the plan can give.
//! - `sample` draws the events, `survey` tries the trial plan on each, and `review` refuses or warns.
//!   `plan` joins these steps into a [`Plan`]. `compare` plans two logs, and `shadow` live turns.
//! - `study` describes a plan for the analysis. `outline` describes it for the user, with help from
//!   `estimate`, `outlook` and `support`.
//! - `early_stop` orders the sample by conversation, and says which variants may stop early.
//! - `record` and `reopen` store a plan in a run folder and read it back.

mod attribution;
mod bound;
mod compare;
mod early_stop;
mod error;
mod estimate;
mod experiment;
mod fields;
mod gates;
mod instruments;
mod logged_baseline;
mod needs;
mod outline;
mod outlook;
mod plan;
mod record;
mod reopen;
mod resolve;
mod retrieval;
mod review;
mod sample;
mod shadow;
mod shard;
mod study;
mod support;
mod survey;
mod trial_plan;

pub use bound::{is_linked, media_in, why_unbounded};
pub use compare::Request;
pub use compare::candidate_log::{CANDIDATE_EVENTS, CandidateLog, Logs};
pub use compare::config::check_comparison;
pub use compare::conflict::find_conflict;
pub use compare::pair::{
    PairQuestion, QuestionMatch, other_expected, share_fields, write_passages,
};
pub use error::{CANNOT_WRITE, Error, ErrorKind, NEWER_FORMAT, is_disk_full};
pub use estimate::{CostRange, Estimate, discounted_usd, dollars};
pub use experiment::kept::{INPUTS_FORMAT, KeptInputs};
pub use experiment::settings::{
    EvidenceSettings, FactSettings, JudgeSettings, ModelSettings, ProviderSettings, ReplaySettings,
    ScorerSettings, Settings, experiment_schema,
};
pub use experiment::source::{At, Source, as_share, suggest};
pub use experiment::{Experiment, read_text};
pub use fields::rules::{FieldRules, Form, answer_schema};
pub use needs::CallNeeds;
pub use outline::Outline;
pub use plan::Plan;
pub use record::{FOLDER_FORMAT, Fresh, PlanRecord};
pub use reenact_providers::Price;
pub use reopen::{EVENTS, INPUTS};
pub use resolve::arm::Arm;
pub use resolve::catalogue::{Catalogue, check_prices};
pub use resolve::inputs::{EventFacts, FACTS_FORMAT, Inputs};
pub use resolve::judge::{Judge, expected_text, resolve_judges};
pub use resolve::live::LiveService;
pub use resolve::model::Model;
pub use resolve::provider::{Location, Provider};
pub use resolve::ranges::{check_ranges, experiment_name};
pub use resolve::scorer::CustomScorer;
pub use shadow::ShadowPlan;
pub use shard::Shard;
pub use study::DEFAULT_MARGIN;
pub use trial_plan::{Setup, TrialPlan, reference_text};
