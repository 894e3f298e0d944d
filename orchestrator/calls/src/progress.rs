//! What a run tells its caller as it goes.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reenact_plan::{Estimate, Model, dollars};
use reenact_runfolder::Run;

/// Something that happened during a run.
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
    /// The first call is about to be bought.
    Spending(Forecast),
    /// A call was answered, or given up on.
    Calls(Counts),
    /// It waits for a batch, or for another run's calls, as these words say. The calls so far then
    /// tell nothing of how long the rest will take.
    Waiting(String),
    /// In a run that may stop early, a line with the interval of each variant that is still open.
    Intervals(Vec<String>),
    /// A variant has stopped early, as this sentence says.
    Settled(String),
    /// A warning from the plan, or the first failure of its kind.
    Notice(String),
    /// An experiment has ended, and its summary is written.
    Ended(&'a Run),
}

/// What a run should cost, if none of its calls is stored. It displays as a sentence or two.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Forecast {
    /// The plan's estimate of its calls.
    pub calls: u64,
    /// A low and a high estimate, if every price is known.
    pub cost_usd: Option<(f64, f64)>,
    /// The cap on its spend.
    pub budget_usd: Option<f64>,
    /// Whether every model is the built-in simulator, so that nothing is really paid.
    pub is_simulated: bool,
}

impl Forecast {
    #[doc(hidden)]
    pub fn new(estimate: Estimate, budget_usd: Option<f64>, models: &[Arc<Model>]) -> Self {
        Self {
            calls: estimate.calls,
            cost_usd: estimate.cost_usd(),
            budget_usd,
            is_simulated: models.iter().all(|model| model.provider.is_simulated()),
        }
    }
}

impl fmt::Display for Forecast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cost = self
            .cost_usd
            .map_or_else(|| "an unknown amount".to_owned(), dollars);
        let simulated = if self.is_simulated { " simulated" } else { "" };
        write!(
            f,
            "About {}{simulated} calls should cost {cost}, less any that are stored. ",
            self.calls
        )?;
        match self.budget_usd {
            Some(usd) => write!(f, "The budget is ${usd}."),
            None => f.write_str("There is no budget."),
        }
    }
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

type Approver = dyn Fn(&Forecast) -> bool + Send + Sync;

#[derive(Clone, Default)]
pub struct Observer {
    pub listener: Option<Arc<Listener>>,
    pub approver: Option<Arc<Approver>>,
}

impl Observer {
    /// An observer that reports all progress to `listener`, and approves any spend.
    pub fn new(listener: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        Self {
            listener: Some(Arc::new(listener)),
            approver: None,
        }
    }

    pub fn began(&self, experiment: &str, folder: &Path, resumed: bool) {
        self.emit(Progress::Began {
            experiment,
            folder: folder.to_owned(),
            resumed,
        });
    }

    pub fn emit(&self, progress: Progress<'_>) {
        if let Some(listener) = &self.listener {
            listener(progress);
        }
    }

    /// Reports the forecast, and returns whether to go on.
    pub fn approves(&self, forecast: Forecast) -> bool {
        self.emit(Progress::Spending(forecast));
        (self.approver.as_ref()).is_none_or(|approves| approves(&forecast))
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
