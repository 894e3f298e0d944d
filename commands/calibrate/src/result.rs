//! What `reenact calibrate --json` prints. Shares run from 0 to 1, and intervals are 95%.

use std::collections::BTreeMap;

use reenact_analysis::Calls;
use serde::Serialize;

/// The measurements of all the judges, and which to use.
#[derive(Clone, Debug, Serialize)]
pub struct Calibration {
    pub format: u32,
    /// The name of the file, study or run.
    pub name: String,
    /// Whether every verdict was asked for. It is false if a study stopped early.
    pub complete: bool,
    /// Whether any judge is the simulator's.
    pub simulated: bool,
    /// The number of pairs, not counting planted ones.
    pub pairs: u64,
    /// How many of those have a label.
    pub labelled: u64,
    /// The number of pairs with planted errors.
    pub planted: u64,
    pub judges: Vec<JudgeResult>,
    /// One entry for each two judges that have verdicts on the same pairs.
    pub agreement: Vec<Agreement>,
    /// The judges that do not fail, if there are several and they share pairs.
    pub panel: Option<Panel>,
    pub choice: Choice,
    /// The choice, as sentences.
    pub conclusion: String,
    pub notes: Vec<String>,
    /// The calls that were made, if this was a study.
    pub calls: Option<Calls>,
    pub spent_usd: Option<f64>,
}

/// A figure and its interval.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    /// The pairs that it rests on.
    pub pairs: u64,
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// One judge's figures. All but `stability` come from the first time that it was asked. Shares
/// leave out the pairs on which a call failed.
#[derive(Clone, Debug, Serialize)]
pub struct JudgeResult {
    pub name: String,
    pub model: Option<String>,
    /// The number of pairs that it was given, not counting planted ones.
    pub pairs: u64,
    /// How many of those have a label.
    pub labelled: u64,
    /// The share of its verdicts, in both orders, that equal the label. A missing one is wrong.
    pub accuracy: Option<f64>,
    pub accuracy_interval: Option<[f64; 2]>,
    /// Cohen's kappa of the original order against the label. A missing verdict is a class of its
    /// own.
    pub kappa: Option<f64>,
    pub kappa_interval: Option<[f64; 2]>,
    /// The share of pairs with the same verdict in both orders, two missing ones included.
    pub consistency: Option<f64>,
    /// Pairs in which the answer shown first won both times.
    pub first: u64,
    /// Pairs in which the answer shown second won both times.
    pub second: u64,
    /// What it made of the pairs labelled as ties.
    pub on_ties: OnTies,
    /// The verdict that it gives whatever the answers are, if there is one.
    pub always: Option<FixedVerdict>,
    /// The chance that it names the same winner when asked twice about a pair in the same order.
    pub stability: Option<f64>,
    /// Its preference for the longer answer.
    pub length: Option<Preference>,
    /// Its preference for answers by its own family.
    pub own_family: Option<Preference>,
    /// How often it preferred an intact answer to a corrupted copy, from the smallest error up.
    pub sensitivity: Option<Vec<Sensitivity>>,
    /// Pairs that lack a verdict in either order.
    pub unscored: u64,
    /// Pairs, planted ones included, on which a call failed.
    pub failed: u64,
    /// The missing verdicts whose reason is known, by reason.
    pub unscored_reasons: BTreeMap<String, u64>,
    /// The price of a thousand pairs in both orders.
    pub usd_per_thousand: Option<f64>,
    /// Its accuracy on the pairs that the choice rests on.
    pub tested: Option<Estimate>,
    pub standing: Standing,
    /// Whether its failed calls could change its standing.
    pub unsettled: bool,
    /// Why it fails, where `tested` does not show it.
    pub fault: Option<Fault>,
}

/// Counts the pairs labelled as ties, and those in which one position or one answer won in both
/// orders.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct OnTies {
    pub pairs: u64,
    pub first: u64,
    pub second: u64,
    pub a: u64,
    pub b: u64,
}

/// A reason to fail a judge, whatever its accuracy on the pairs that the choice rests on.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// Its first replies could not be read. This holds the cause and the remedy.
    Unreadable(String),
    /// It misses the largest planted errors, even with evidence. This holds its accuracy on them.
    Blind(Estimate),
    /// The labels are too few to pass it, but enough to fail it. This holds its accuracy on them.
    Labels(Estimate),
}

/// A verdict that never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FixedVerdict {
    First,
    Second,
    Tie,
}

/// A preference for one kind of answer, over the pairs in which just one answer is of that kind.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Preference {
    /// The share of verdicts that such an answer won, a tie counting half.
    pub wins: Estimate,
    /// Accuracy where such an answer is right, less accuracy where it is wrong. No bias is 0.
    pub beyond_labels: Option<Estimate>,
}

/// How much of an answer was corrupted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorSize {
    One,
    /// Half of three or more facts, rounded up.
    Half,
    /// All of two or more facts.
    All,
    /// A run's own probe: every fact, or else another event's answer.
    Probe,
}

/// A judge's accuracy on errors of one size.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Sensitivity {
    pub size: ErrorSize,
    /// The share of verdicts for the intact answer.
    #[serde(flatten)]
    pub caught: Estimate,
}

/// Where a judge's interval lies against the accuracy that is required.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// The interval is above it.
    Passes,
    /// The interval spans it, or there is no interval, or failed calls could move it.
    Unproven,
    /// The interval is below it, or the judge goes by position alone, or it has a [`Fault`].
    Fails,
}

/// How alike two judges are.
#[derive(Clone, Debug, Serialize)]
pub struct Agreement {
    pub judges: [String; 2],
    /// The share of verdicts, of those that both gave, that name the same winner.
    #[serde(flatten)]
    pub same: Estimate,
}

/// The judges that do not fail, together, on the pairs that all were given.
#[derive(Clone, Debug, Serialize)]
pub struct Panel {
    pub judges: u64,
    /// The number of pairs that they share, not counting planted ones.
    pub pairs: u64,
    /// The pairs with a known verdict whose median depends on a missing one. They count as wrong.
    pub unscored: u64,
    /// The accuracy of their median verdict.
    pub accuracy: Option<Estimate>,
    /// The median of their own accuracies.
    pub median_accuracy: Option<f64>,
    /// The mean correlation of two judges' errors.
    pub error_correlation: Option<f64>,
    /// How many independent judges they are worth.
    pub worth: Option<f64>,
}

/// Which judge to use.
#[derive(Clone, Debug, Serialize)]
pub struct Choice {
    /// The chosen judge, if any passes.
    pub judge: Option<String>,
    /// Others that pass, and that no judge is shown to beat.
    pub rivals: Vec<String>,
    /// The rivals that share no tested pair with the chosen judge.
    pub uncompared: Vec<String>,
    /// Whether it was chosen over its rivals for its price.
    pub by_price: bool,
    pub basis: Option<Basis>,
    /// The accuracy that a judge's interval must clear.
    pub bar: f64,
}

/// Where the right verdicts come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Labels,
    /// Planted errors, where too few labels name a winner.
    Planted,
}
