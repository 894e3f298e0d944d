//! How to run.

use std::path::{Path, PathBuf};

use reenact_providers::Halt;

use crate::{Progress, progress::Observer};

/// Where run folders go, under the current folder.
pub(crate) const RESULTS: &str = "results";
/// No experiment's name starts with a dot, so none can clash with it.
const DEFAULT_CACHE: &str = "results/.cache";

/// Settings for [`run`](crate::run) that are no part of an experiment.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct RunOptions {
    pub(crate) out: Option<PathBuf>,
    cache: Option<PathBuf>,
    pub(crate) keep_going: bool,
    pub(crate) fresh: Fresh,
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

    /// The cache's folder. The default is `results/.cache`.
    pub fn cache(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            cache: Some(folder.into()),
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

    /// A handle that can stop the run.
    pub fn interrupt(self, interrupt: Interrupt) -> Self {
        Self { interrupt, ..self }
    }

    /// A function to call as things happen. It should return quickly.
    pub fn on_progress(self, listener: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        Self {
            observer: Observer::new(listener),
            ..self
        }
    }

    pub(crate) fn cache_folder(&self) -> &Path {
        self.cache.as_deref().unwrap_or(Path::new(DEFAULT_CACHE))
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
