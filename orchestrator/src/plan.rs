//! An experiment as written, and the same once it has been checked.

use std::path::Path;

use reenact_plan::{Error, Outline};
use reenact_runs::Checked;

use crate::options::RunOptions;

/// An experiment file as written. [`Experiment::plan`] checks it against its events.
#[derive(Clone, Debug)]
pub struct Experiment(reenact_plan::Experiment);

impl Experiment {
    /// Reads an experiment file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        reenact_plan::Experiment::load(path.as_ref()).map(Self)
    }

    /// Resolves and validates everything, reading the events. It sends nothing and needs no key.
    pub fn plan(&self) -> Result<Plan, Error> {
        reenact_plan::Plan::new(&self.0).map(Plan)
    }
}

/// An experiment that has been checked against its events, and is ready to [`run`](crate::run).
#[derive(Debug)]
pub struct Plan(pub(crate) reenact_plan::Plan);

impl Plan {
    /// The experiment's name.
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// What a run would do, and what it should cost.
    pub fn outline(&self) -> Result<Outline, Error> {
        self.0.outline()
    }

    /// Makes one tiny real call for each model and role, which proves the key, the model's name,
    /// its settings, tool calls and structured output.
    pub async fn check(&self, options: &RunOptions) -> Result<Checked, Error> {
        reenact_runs::check(&self.0, &options.0).await
    }
}
