//! What a run tells its caller as it goes.

use std::{fmt, path::PathBuf, sync::Arc};

use crate::Run;

/// Something that happened in [`run`](crate::run).
#[derive(Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// Another run has this cache; this one starts when that ends.
    WaitingForCache(PathBuf),
    /// There was no cache here, so every call will be bought.
    NewCache(PathBuf),
    /// An experiment has begun.
    #[non_exhaustive]
    Began {
        /// Its name.
        experiment: &'a str,
        /// Its run folder.
        folder: PathBuf,
        /// Whether it goes on from an earlier run in that folder.
        resumed: bool,
    },
    /// Its pilot is over, and its variants start.
    PilotEnded,
    /// Which verdicts some of the variants can get, and what to add for more.
    PossibleVerdicts(String),
    /// A call was answered, or given up on.
    Calls(Counts),
    /// It waits for a batch, or for another run's calls, as these words say. The calls so far then
    /// tell nothing of how long the rest will take.
    Waiting(String),
    /// A warning from the plan, or the first failure of its kind.
    Notice(String),
    /// An experiment has ended, and its summary is written.
    Ended(&'a Run),
}

/// A run's calls so far, those before a resume included.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Counts {
    /// Sent to a provider.
    pub sent: u64,
    /// Answered by the cache.
    pub cached: u64,
    /// Sent, and given up on.
    pub failed: u64,
    /// The plan's estimate of the total.
    pub expected: u64,
    /// `None` once a call has an unknown price.
    pub spent_usd: Option<f64>,
}

type Listener = dyn Fn(Progress<'_>) + Send + Sync;

#[derive(Clone, Default)]
pub(crate) struct Observer(Option<Arc<Listener>>);

impl Observer {
    pub fn new(listener: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(listener)))
    }

    pub fn emit(&self, progress: Progress<'_>) {
        if let Some(listener) = &self.0 {
            listener(progress);
        }
    }

    pub fn notice(&self, message: String) {
        self.emit(Progress::Notice(message));
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Observer").finish_non_exhaustive()
    }
}
