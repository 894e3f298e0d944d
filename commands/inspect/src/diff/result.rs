//! What `reenact diff` found. It holds ids and names, and no logged or generated text.

use reenact_analysis::Finding;
use serde::Serialize;

/// The version of a [`Diff`] as JSON.
pub const DIFF_FORMAT: u32 = 1;

/// How a second run differs from a first.
#[derive(Clone, Debug, Serialize)]
pub struct Diff {
    pub format: u32,
    /// The findings in a few sentences.
    pub headline: String,
    /// The first run, and the second.
    pub runs: [DiffedRun; 2],
    pub events: Events,
    /// One entry for each arm and instrument that both runs have.
    pub scores: Vec<ScoreChange>,
    /// What was different about the second run.
    pub changes: Vec<Change>,
}

/// One of the two runs.
#[derive(Clone, Debug, Serialize)]
pub struct DiffedRun {
    pub folder: String,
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
    /// How many are in both runs, and so are compared.
    pub shared: u64,
    /// The ids that only the first run has.
    pub only_before: Vec<String>,
    pub only_after: Vec<String>,
    /// The ids that have another question or right answer in each run, and so are not compared.
    pub other_content: Vec<String>,
}

/// How one arm's scores on one instrument moved.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ScoreChange {
    pub arm: String,
    pub instrument: String,
    /// The number of conversations scored in both runs.
    pub n: u64,
    /// The number of events in those conversations.
    pub events: u64,
    /// How many of those events have the same answer in both runs.
    pub reused: u64,
    /// The events left out because the runs scored them against other facts or another logged
    /// answer.
    pub left_out: u64,
    /// The first run's mean over those conversations.
    pub before: Option<f64>,
    pub after: Option<f64>,
    /// The second run's mean minus the first's.
    pub change: Option<f64>,
    /// The low end of its 95% interval.
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// The p-value, Holm-adjusted across this instrument's arms.
    pub p: Option<f64>,
    /// It is `None` for an instrument that gives no finding, and where every answer was reused.
    pub finding: Option<Finding>,
    /// Whether a `worse` or `better` is smaller than the margin.
    pub within_margin: bool,
    /// Why it is not `worse`, `better` or `equivalent`.
    pub reason: Option<String>,
    /// How noise was estimated, if it could be.
    pub noise: Option<NoiseSource>,
    /// How many events moved by more than noise.
    pub beyond_noise: Option<u64>,
    pub movers: Vec<EventChange>,
    /// The events that score lowest in the second run.
    pub worst: Vec<EventChange>,
}

/// How the moves that chance alone causes are estimated.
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
    pub event: String,
    pub before: f64,
    pub after: f64,
    /// It is `None` where noise could not be estimated.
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
    /// What differs, such as `system prompt`, `served model` or a key of the experiment.
    pub what: String,
    /// The arm that it is about, if it is one arm's.
    pub arm: Option<String>,
    pub detail: String,
    /// How many shared events it affects, where that is known.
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
