//! A run that has ended.

use std::path::PathBuf;

use reenact_analysis::Summary;
use reenact_report::terminal;
use schemars::Schema;
use schemars::generate::SchemaSettings;

use crate::place::read_plan;

/// An experiment that began, and what came of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// Its run folder.
    pub folder: PathBuf,
    /// What `summary.json` in that folder holds.
    pub summary: Summary,
    /// How it ended.
    pub status: Status,
    /// For a fresh run, the name that `RunOptions::fresh_as` takes to use its answers again.
    pub fresh: Option<String>,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// Every trial ran, and no check or gate failed. Of a shard, only that its share ran.
    Done,
    /// It stopped for this reason. Running the same plan goes on from there.
    Incomplete(String),
    /// A check failed, in the pilot or at the end.
    CheckFailed,
    /// Every trial ran and no check failed, but a gate holds the release.
    GateFailed,
}

impl Run {
    /// Its tables as plain text, wrapped to `width` columns if that is given.
    pub fn tables(&self, width: Option<usize>) -> String {
        terminal(&self.summary, width)
    }

    #[doc(hidden)]
    pub fn new(folder: PathBuf, summary: Summary, stop_reason: Option<&str>) -> Self {
        let status = match stop_reason {
            Some(reason) => Status::Incomplete(reason.to_owned()),
            None if summary.valid && summary.is_held() => Status::GateFailed,
            None if summary.valid => Status::Done,
            None => Status::CheckFailed,
        };
        let fresh = read_plan(&folder)
            .ok()
            .flatten()
            .and_then(|plan| plan.fresh);
        Self {
            folder,
            summary,
            status,
            fresh,
        }
    }
}

/// The schema of `summary.json`.
pub fn summary_schema() -> Schema {
    SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator()
        .into_root_schema_for::<Summary>()
}
