//! Turns a run's trial rows into statistics, checks, findings and verdicts. It does no I/O.
//!
//! A [`Tally`] is made from a study, takes each event's rows, and gives a [`Summary`].
//! `summarize` runs these steps in order:
//!
//! | Step | Modules |
//! |---|---|
//! | Reduce the rows to a few numbers for each event and arm | `tally` |
//! | Estimate each effect and its interval | `measure`, `strata` |
//! | Test whether the measurement can be believed | `checks` |
//! | Say what each instrument found | `findings`, `comparison` |
//! | Split a change among crossed variants | `attribution` |
//! | Say how small an effect could have been seen | `noise` |
//! | Correct the judges by people's marks | `labelled` |
//! | Give a verdict on each variant, sweep and slice | `verdict`, `sweep`, `slices` |
//! | Decide whether the release is held | `gates` |
//! | Rank the candidates by verdict, cost and latency | `ranking` |
//! | Put the results in sentences | `headline`, `notes`, `panel`, `words` |
//!
//! `looks` runs the steps up to the verdicts as events are added, to stop variants early, and
//! `savings` says what that saved.
//!
//! `summary` has the types of the result. The other modules work on a finished summary: `standing`
//! says how the run ended, `shard` removes a shard's findings, `identity` says whether two runs'
//! scores can be compared, and `power` sizes the next run.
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
mod looks;
mod measure;
mod noise;
mod notes;
mod panel;
mod power;
mod ranking;
mod savings;
mod shard;
mod slices;
mod standing;
mod strata;
mod summarize;
mod summary;
mod sweep;
mod tally;
mod verdict;
mod words;

// A field of `Summary` links to it.
#[cfg(doc)]
use reenact_records::METHOD;

pub use checks::manipulation::PROMPT_CUT;
pub use findings::{AdjustedTest, Decision, weigh};
pub use headline::{HeadlinePart, headline_parts};
pub use measure::Measured;
pub use panel::{NOT_THE_EFFECT, SAYING_LESS, disagreements};
pub use power::error::Error;
pub use power::paired::USUAL_POWER;
pub use power::rates::{Given, RatePlan, RateQuestion, plan_rates};
pub use power::replay::{Design, ReplayPlan, plan_replay};
pub use standing::Standing;
pub use summary::{
    Abstentions, Arm, ArmRetrieval, Attribution, Calls, Check, Comparison, Contrast, Ending,
    FactorEffect, Finding, Gate, GateStatus, GradedBy, Grades, Interaction, JudgeIdentity,
    Labelled, LoggedChange, Losers, Metric, Noise, Outcomes, Paired, Queries, Ranked, Reproduction,
    Retrieval, RunFacts, SUMMARY_FORMAT, Saved, Slice, SliceDoubt, Stage, Stages, Status,
    StratumEffect, Summary, Sweep, SweepDose, Tape, Usage, VanishedLine, Variance, dose,
    goes_by_position, position_warning, reported, withheld, without_results,
};
pub use tally::critical::broken_by;
pub use tally::grades::judged_preference;
pub use tally::judged::both_orders;
pub use tally::panel::decided_median;
pub use tally::series::score_value;
pub use tally::series::{Series, Unit, averages};
pub use tally::stops::Look;
pub use tally::{MarkedArm, Tally};
pub use verdict::words::sentences;
pub use words::instrument_phrase;
