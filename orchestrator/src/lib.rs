//! Load, plan and run Reenact experiments, and read their summaries.
//!
//! An [`Experiment`] is a file as written. Its [`Plan`] has been checked against the events and
//! can be described by an [`Outline`] without sending anything. [`run`] replays plans and gives a
//! [`Run`] for each, whose [`Summary`](summary::Summary) can be read again with [`read_summary`].
//!
//! ```no_run
//! use reenact_orchestrator::{Error, Experiment, RunOptions, run};
//!
//! async fn check_upgrade() -> Result<(), Error> {
//!     let plan = Experiment::load("upgrade.toml")?.plan()?;
//!     println!("about {} calls", plan.outline()?.calls);
//!     for run in run(&[plan], &RunOptions::default().cache("cache")).await? {
//!         println!("{}", run.summary.headline);
//!     }
//!     Ok(())
//! }
//! ```
//!
//! This crate is Reenact's supported API, and does no work itself. `plan` and `options` wrap the
//! types that a caller builds, and the rest are exported from the crates beneath. A method that is
//! hidden from these docs is not part of the API, and may change in any release.

#![warn(missing_docs)]

mod options;
mod plan;
pub mod summary;

use std::path::{Path, PathBuf};

pub use options::{Interrupt, RunOptions, Shard};
pub use plan::{Experiment, Plan};
pub use reenact_calls::{Counts, Forecast, Progress};
pub use reenact_plan::{Error, ErrorKind, Outline};
pub use reenact_runfolder::{Run, Status, read_summary};
pub use reenact_runs::{Checked, CheckedCall};

/// Runs each plan in turn, sharing one cache and each provider's limits. Keys are read from the
/// environment. It needs a tokio runtime with I/O and time enabled.
///
/// Bad input in any plan is refused before the first call. A run that stops early is no error:
/// its [`Run::status`] says why. After an [`Interrupt`], plans that have not begun give an
/// [`ErrorKind::Incomplete`].
pub async fn run(plans: &[Plan], options: &RunOptions) -> Result<Vec<Run>, Error> {
    let plans: Vec<_> = plans.iter().map(|plan| &plan.0).collect();
    reenact_runs::run(&plans, &options.0).await
}

/// Makes in `out` the run that one process would have made, from the folder of each of its
/// [shards](RunOptions::shard), in any order. They are only read.
pub async fn merge(shards: &[PathBuf], out: &Path) -> Result<Run, Error> {
    reenact_runs::merge(shards, out).await
}
