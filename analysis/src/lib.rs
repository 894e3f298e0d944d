//! Trial rows to statistics, checks, findings and tables. No network, no files.
//!
//! A [`Tally`] is made from a [`Study`], takes each event's [`TrialRow`]s, and gives a [`Summary`].
//! [`render`] writes that for a terminal, or as Markdown, LaTeX, CSV or JUnit.
//!
//! | Step | Modules |
//! |---|---|
//! | Fold rows into a few numbers per event and arm | `tally` |
//! | Pair them by conversation, with intervals | `measure`, `strata`, `stats` |
//! | Test whether they can be believed | `checks` |
//! | Say what each instrument found, and give each variant a verdict | `instrument`, `findings`, `verdict` |
//! | Put that in words | `headline`, `notes`, run by `summarize` |
//! | Take the judges' median, and tell whose scores may be compared | `panel`, `identity` |
//! | Split a change among crossed variants | `attribution` |
//! | Look along doses, within labels, and at people's marks | `sweep`, [`slices`], `labelled` |
//! | Hold a release, or let it go | [`gates`] |
//! | Add what only two logs, or logged searches, can show | [`comparison`], [`retrieval`] |
//! | Say how small an effect could have been seen | `noise` |
//! | Lay out a [`Document`], and write it | `report`, [`render`], [`html`] |
//!
//! These stand apart: [`observe`] compares the groups of a log, [`diff`] two runs and [`canary`]
//! two models on live traffic. [`power`] sizes a comparison, and [`calibrate`] measures judges.
//!
//! Internal to Reenact: this API may change in any release, except for the types inside a
//! [`Summary`], which `reenact-orchestrator` publishes.

mod attribution;
mod checks;
mod comparison;
mod findings;
mod gates;
mod headline;
mod identity;
mod labelled;
mod measure;
mod noise;
mod notes;
mod panel;
mod power;
mod retrieval;
mod shard;
mod slices;
mod standing;
mod strata;
mod summarize;
mod summary;
mod sweep;
mod tally;
mod verdict;

pub use attribution::reported;
pub use attribution::result::{
    Attribution, Contrast, FactorEffect, Interaction, LoggedChange, Reproduction,
};
pub use checks::manipulation::PROMPT_CUT;
pub use comparison::result::{Losers, VanishedLine};
pub use findings::{Comparison, Decision, goes_by_position, position_warning, weigh, withheld};
pub use gates::critical::broken_by;
pub use gates::result::{Gate, GateStatus, Stage};
pub use headline::instrument;
pub use identity::JudgeIdentity;
pub use labelled::{Labelled, MarkedArm};
pub use measure::{Measured, averages};
pub use noise::{Noise, Variance};
pub use panel::{NOT_THE_EFFECT, SAYING_LESS, dissents};
pub use power::rates::{Given, RatePlan, RateQuestion, plan_rates};
pub use power::replay::{Design, ReplayPlan, plan_replay};
pub use power::{Error, USUAL_POWER};
pub use retrieval::counts::{Abstentions, ArmRetrieval, Queries, Retrieval};
pub use retrieval::{NAMES, kind};
pub use slices::result::Slice;
pub use standing::Standing;
pub use summary::{
    Arm, Calls, Check, Ending, Finding, Metric, Outcomes, RunFacts, SUMMARY_FORMAT, Stages, Status,
    StratumEffect, Summary, Tape, Usage, without_results,
};
pub use sweep::{Sweep, SweepDose, dose};
pub use tally::Tally;
pub use tally::panel::decided_median;
pub use tally::series::{Series, Unit};
pub use verdict::result::{GradedBy, Grades, Paired};
pub use verdict::words::sentences;
