//! How to run.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use reenact_cache::Address;
use reenact_providers::Halt;

use crate::{Forecast, Progress, Shard, cache_tools::open::CachePlace, progress::Observer};

/// Where run folders go, under the current folder.
pub(crate) const RESULTS: &str = "results";
/// No experiment's name starts with a dot, so none can clash with it.
const DEFAULT_CACHE: &str = "results/.cache";

/// Settings for [`run`](crate::run) that are no part of an experiment.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct RunOptions {
    pub(crate) out: Option<PathBuf>,
    cache: Option<CachePlace>,
    pub(crate) keep_going: bool,
    pub(crate) fresh: Fresh,
    pub(crate) shard: Option<Shard>,
    pub(crate) batch: bool,
    pub(crate) detach: bool,
    pub(crate) interrupt: Interrupt,
    pub(crate) observer: Observer,
}

/// Whether a run may use the answers of earlier ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub(crate) enum Fresh {
    #[default]
    No,
    New,
    Named(String),
}

impl RunOptions {
    /// The run folder, or for several plans the parent of a folder for each. The default is
    /// `results/NAME/TIMESTAMP`.
    pub fn out(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            out: Some(folder.into()),
            ..self
        }
    }

    /// The cache's folder, or a `postgres://` URL. The default is `results/.cache`.
    pub fn cache(self, place: impl Into<PathBuf>) -> Self {
        Self {
            cache: Some(CachePlace(place.into())),
            ..self
        }
    }

    /// Whether to run the variants even if a check fails in the pilot.
    pub fn keep_going(self, keep_going: bool) -> Self {
        Self { keep_going, ..self }
    }

    /// Whether to draw every answer and verdict again, keeping only extracted facts.
    pub fn fresh(self, fresh: bool) -> Self {
        Self {
            fresh: if fresh { Fresh::New } else { Fresh::No },
            ..self
        }
    }

    /// Like [`fresh`](Self::fresh), but runs that give the same name share their answers.
    pub fn fresh_as(self, name: impl Into<String>) -> Self {
        Self {
            fresh: Fresh::Named(name.into()),
            ..self
        }
    }

    /// Whether to send calls through the providers' batch services, at half the price.
    pub fn batch(self, batch: bool) -> Self {
        Self { batch, ..self }
    }

    /// With [`batch`](Self::batch), whether to stop once batches are submitted and their ids
    /// saved. Running the same plan again collects them.
    pub fn detach(self, detach: bool) -> Self {
        Self { detach, ..self }
    }

    /// Runs only this share of the events, on its share of the limits and the budget. It needs
    /// [`out`](Self::out), and gives no findings until the shards are [merged](crate::merge).
    pub fn shard(self, shard: Shard) -> Self {
        Self {
            shard: Some(shard),
            ..self
        }
    }

    /// A handle that can stop the run.
    pub fn interrupt(self, interrupt: Interrupt) -> Self {
        Self { interrupt, ..self }
    }

    /// A function to call as things happen. It should return quickly.
    pub fn on_progress(mut self, listener: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        self.observer.listener = Some(Arc::new(listener));
        self
    }

    /// A function to ask before an experiment's first call is bought. If it says no, the run stops.
    pub fn approve(mut self, approver: impl Fn(&Forecast) -> bool + Send + Sync + 'static) -> Self {
        self.observer.approver = Some(Arc::new(approver));
        self
    }

    /// Shards on one database share the pilot, and would each stop for the first one's open batch.
    pub(crate) fn batches_the_pilot(&self) -> bool {
        let is_one_of_several = self.shard.is_some_and(|shard| shard.count > 1);
        let is_shared = Address::is_meant(&self.cache_folder().to_string_lossy());
        self.batch && !(is_one_of_several && is_shared)
    }

    pub(crate) fn cache_folder(&self) -> &Path {
        (self.cache.as_ref()).map_or(Path::new(DEFAULT_CACHE), |place| &place.0)
    }
}

/// Stops a run without losing a paid call, which dropping its future would.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(pub(crate) Halt);

impl Interrupt {
    /// Sends nothing more. The run waits for the calls on the wire, and writes its summary.
    pub fn raise(&self) {
        self.0.raise();
    }
}
