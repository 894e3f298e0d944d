//! One stage of a search, and what a search needs from whatever carries its stages out.

use reenact_plan::Error;
use serde_json::Value;

use crate::scores::Scores;
use crate::subject::{Case, Table};

/// An experiment that is the user's, but for these.
pub struct Stage {
    /// It names the stage's folder.
    pub name: &'static str,
    pub cases: Vec<Case>,
    pub variants: Vec<Table>,
    /// `None` keeps the experiment's own.
    pub repeats: Option<u32>,
    /// Whether the result rests on it. If so, it shares no answer with a stage that chose what to test.
    pub confirms: bool,
}

impl Stage {
    /// The stage's settings, given the experiment's. They do not name its events.
    pub fn settings(&self, experiment: &Value) -> Value {
        let mut settings = experiment.as_object().cloned().unwrap_or_default();
        // These speak of the experiment's own sample and variants. A stage needs all its events.
        for key in [
            "events",
            "sample",
            "attribution",
            "gates",
            "slices",
            "stop_early",
        ] {
            settings.shift_remove(key);
        }
        settings.insert("variants".into(), self.variants.clone().into());
        settings.extend(
            self.repeats
                .map(|repeats| ("repeats".to_owned(), repeats.into())),
        );
        settings.into()
    }

    /// The name that its calls are mixed with, as by `--fresh=NAME`.
    pub fn fresh(&self) -> Option<String> {
        self.confirms.then(|| format!("search-{}", self.name))
    }
}

/// Why a search has no result.
pub enum Stop {
    /// The same command goes on from here.
    Incomplete(String),
    /// A check failed, with this message.
    CheckFailed(String),
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Stop {
    pub fn unscored() -> Self {
        Self::CheckFailed("no instrument scored the answers; mend the failed checks, or add a judge or `expected` answers".into())
    }
}

/// Carries out a search's steps, either by making calls or from a stored folder.
pub trait Stages {
    async fn run(&mut self, stage: &Stage) -> Result<Scores, Stop>;

    /// The instructions that the writer gives for this message, or why its reply is unusable.
    async fn write(&mut self, message: &Value) -> Result<Result<Vec<String>, String>, Stop>;

    /// The place of `instruction`, counted from 1, among all those ever tested on this sealed half.
    async fn count_test(&mut self, half: &str, instruction: &str) -> Result<u32, Stop>;
}
