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
//! Inside, `experiment` reads the file and `plan` checks it; `run` drives each event through
//! `trial`, whose calls go through `call` and are kept by `folder`. `propose` writes an experiment.
//! `calibrate` measures judges, through the same calls. `merge` joins the shards of a run.
//! `compare` scores two logs, with `gates` and `retrieval`; `rebuild`, `inspect`, `explore`, `audit`
//! and `labels` read a run folder, and `cache_tools` tends the cache. `canary` lends plans and calls
//! to the live proxy. `output` guards and writes the files that a user names.

mod audit;
mod cache_tools;
mod calibrate;
mod call;
mod canary;
mod compare;
mod error;
mod experiment;
mod explore;
mod folder;
mod gates;
mod inspect;
mod labels;
mod merge;
mod output;
mod plan;
mod progress;
mod propose;
mod rebuild;
mod retrieval;
mod run;
mod schema;
pub mod summary;
mod trial;

pub use error::{Error, ErrorKind};
pub use experiment::Experiment;
pub use folder::read_summary;
pub use merge::merge;
pub use plan::{Checked, CheckedCall, Outline, Plan};
pub use progress::{Counts, Forecast, Progress};
pub use run::{
    Run, Status,
    options::{Interrupt, RunOptions},
    run,
    shard::Shard,
};

/// For the `reenact` command only. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::propose::{Proposal, propose};

    pub mod audit {
        pub use crate::audit::*;
    }

    pub mod canary {
        pub use crate::canary::*;
    }

    pub mod compare {
        pub use crate::compare::*;
    }

    pub mod explore {
        pub use crate::explore::*;
    }

    pub mod inspect {
        pub use crate::inspect::*;
    }

    pub mod output {
        pub use crate::output::{Draft, Kind, Output, check_folder};
    }

    pub mod rebuild {
        pub use crate::rebuild::*;
    }

    pub mod retrieval {
        pub use crate::retrieval::*;
    }

    pub mod schema {
        pub use crate::schema::{canary, experiment, summary};
    }

    pub mod labels {
        pub use crate::labels::{Marked, export, read_marks};
    }

    pub mod calibrate {
        pub use crate::calibrate::{Conducted, Study, conduct, recorded};
    }

    pub mod cache {
        pub use crate::cache_tools::{
            Contents, Explanation, Pruned, Rebuilt, explain, prune, rebuild, stats,
        };
    }
}
