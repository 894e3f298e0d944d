//! How to run.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use reenact_calls::{CachePlace, Forecast, Options, Progress};
use reenact_plan::{Error, Fresh};
use reenact_providers::Halt;
use serde::{Deserialize, Serialize};

/// Settings for [`run`](crate::run) that are no part of an experiment.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct RunOptions(pub(crate) Options);

impl RunOptions {
    /// The run folder, or for several plans the parent of a folder for each. The default is
    /// `results/NAME/TIMESTAMP`.
    pub fn out(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.out = Some(folder.into());
        self
    }

    /// The cache's folder, or a `postgres://` URL. The default is `results/.cache`.
    pub fn cache(mut self, place: impl Into<PathBuf>) -> Self {
        self.0.cache = Some(CachePlace(place.into()));
        self
    }

    /// Whether to run the variants even if a check fails in the pilot.
    pub fn keep_going(mut self, keep_going: bool) -> Self {
        self.0.keep_going = keep_going;
        self
    }

    /// Whether to draw every answer and verdict again, keeping only extracted facts.
    pub fn fresh(mut self, fresh: bool) -> Self {
        self.0.fresh = if fresh { Fresh::New } else { Fresh::No };
        self
    }

    /// Like [`fresh`](Self::fresh), but runs that give the same name share their answers.
    pub fn fresh_as(mut self, name: impl Into<String>) -> Self {
        self.0.fresh = Fresh::Named(name.into());
        self
    }

    /// Whether to send calls through the providers' batch services, at half the price.
    pub fn batch(mut self, batch: bool) -> Self {
        self.0.batch = batch;
        self
    }

    /// With [`batch`](Self::batch), whether to stop once batches are submitted and their ids
    /// saved. Running the same plan again collects them.
    pub fn detach(mut self, detach: bool) -> Self {
        self.0.detach = detach;
        self
    }

    /// Runs only this share of the events, on its share of the limits and the budget. It needs
    /// [`out`](Self::out), and gives no findings until the shards are [merged](crate::merge).
    pub fn shard(mut self, shard: Shard) -> Self {
        self.0.shard = Some(shard.0);
        self
    }

    /// A handle that can stop the run.
    pub fn interrupt(mut self, interrupt: Interrupt) -> Self {
        self.0.interrupt = interrupt.0;
        self
    }

    /// A function to call as things happen. It should return quickly.
    pub fn on_progress(mut self, listener: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        self.0.observer.listener = Some(Arc::new(listener));
        self
    }

    /// A function to ask before an experiment's first call is bought. If it says no, the run stops.
    pub fn approve(mut self, approver: impl Fn(&Forecast) -> bool + Send + Sync + 'static) -> Self {
        self.0.observer.approver = Some(Arc::new(approver));
        self
    }
}

/// Stops a run without losing a paid call, which dropping its future would.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Halt);

impl Interrupt {
    /// Sends nothing more. The run waits for the calls in flight, and writes its summary.
    pub fn raise(&self) {
        self.0.raise();
    }
}

/// A share of a study, written `I/N` with `I` from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard(reenact_plan::Shard);

impl Shard {
    /// Share `index` of `count`, counted from 0.
    pub fn new(index: u32, count: u32) -> Result<Self, Error> {
        reenact_plan::Shard::new(index, count).map(Self)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.parse().map(Self)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl TryFrom<String> for Shard {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}
