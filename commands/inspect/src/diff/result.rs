//! What `reenact diff` found. It holds ids and names, and no logged or generated text.

use reenact_analysis::Finding;
use serde::Serialize;

/// The version of a [`Diff`] as JSON.
pub const DIFF_FORMAT: u32 = 1;

/// A second run against a first.
#[derive(Clone, Debug, Serialize)]
pub struct Diff {
    /// [`DIFF_FORMAT`].
    pub format: u32,
    /// The findings in a few sentences.
    pub headline: String,
    /// The first run, and the second.
    pub runs: [DiffedRun; 2],
    /// Which events could be paired.
    pub events: Events,
    /// For each arm and instrument of both runs.
    pub scores: Vec<ScoreChange>,
    /// What was different about the second run.
    pub changes: Vec<Change>,
}

/// One of the two runs.
#[derive(Clone, Debug, Serialize)]
pub struct DiffedRun {
    /// As it was named.
    pub folder: String,
    /// Its experiment's name.
    pub experiment: String,
    /// Whether every planned trial was run.
    pub complete: bool,
    /// Whether any model was the simulator's.
    pub simulated: bool,
    /// Whether it compares two logs, and replays nothing.
    pub comparison: bool,
    /// Whether it differs from its stored summary or hashes.
    pub altered: bool,
}

/// The two runs' events, matched by id.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Events {
    /// Those that are paired.
    pub shared: u64,
    /// In the first run alone.
    pub only_before: Vec<String>,
    /// In the second alone.
    pub only_after: Vec<String>,
    /// In both, with another question or another right answer, and so not paired.
    pub other_content: Vec<String>,
}

/// How one arm's scores on one instrument moved.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ScoreChange {
    /// The arm's name.
    pub arm: String,
    /// The instrument's.
    pub instrument: String,
    /// Conversations scored in both runs.
    pub n: u64,
    /// Their events.
    pub events: u64,
    /// Those of them on which the second run has an answer of the first's.
    pub reused: u64,
    /// Events left out because the runs held them to other facts or another logged answer.
    pub left_out: u64,
    /// The first run's mean over those conversations.
    pub before: Option<f64>,
    /// The second's.
    pub after: Option<f64>,
    /// The second less the first.
    pub change: Option<f64>,
    /// The low end of its 95% interval.
    pub low: Option<f64>,
    /// The high end.
    pub high: Option<f64>,
    /// Holm-adjusted across this instrument's arms.
    pub p: Option<f64>,
    /// None for an instrument that gives none, and where every answer was reused.
    pub finding: Option<Finding>,
    /// Whether a `worse` or `better` is smaller than the margin.
    pub within_margin: bool,
    /// Why it is not `worse`, `better` or `equivalent`.
    pub reason: Option<String>,
    /// What an event's move was held against, if there was anything.
    pub noise: Option<NoiseSource>,
    /// How many events moved beyond it.
    pub beyond_noise: Option<u64>,
    /// The events that moved most.
    pub movers: Vec<EventChange>,
    /// Those that score lowest in the second run.
    pub worst: Vec<EventChange>,
}

/// What stands for the moves that chance alone gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NoiseSource {
    /// The gaps between an event's repeats, in each run.
    Repeats,
    /// The same, in the one run that has repeats.
    RepeatsOfOneRun,
    /// The events that moved as far in the other direction.
    OppositeMoves,
}

/// One event's mean score in each run.
#[derive(Clone, Debug, Serialize)]
pub struct EventChange {
    /// Its id.
    pub event: String,
    /// In the first run.
    pub before: f64,
    /// In the second.
    pub after: f64,
    /// Unknown where noise could not be estimated.
    pub beyond_noise: Option<bool>,
}

impl EventChange {
    pub fn change(&self) -> f64 {
        self.after - self.before
    }
}

/// One difference between the runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    /// Such as `system prompt`, `served model`, or a key of the experiment.
    pub what: String,
    /// The arm that it is about, if it is one arm's.
    pub arm: Option<String>,
    /// How it differs.
    pub detail: String,
    /// The shared events that it touches, where that is known.
    pub events: Option<u64>,
    /// The id of one of them.
    pub example: Option<String>,
}

impl Change {
    /// A difference of the whole run.
    pub fn new(what: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            what: what.into(),
            arm: None,
            detail: detail.into(),
            events: None,
            example: None,
        }
    }
}
