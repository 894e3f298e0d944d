//! What `reenact calibrate --json` prints. Shares run from 0 to 1, and intervals are 95%.

use std::collections::BTreeMap;

use reenact_analysis::Calls;
use serde::{Deserialize, Serialize};

/// Judges, measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// The version of this format.
    pub format: u32,
    /// The name of the file, study or run.
    pub name: String,
    /// Whether every verdict was asked for.
    pub complete: bool,
    /// Whether any judge is the simulator's.
    pub simulated: bool,
    /// The pairs given.
    pub pairs: u64,
    /// Those with a label.
    pub labelled: u64,
    /// Pairs with planted errors, beside those given.
    pub planted: u64,
    /// Each judge.
    pub judges: Vec<JudgeResult>,
    /// Each two judges that have verdicts on the same pairs.
    pub agreement: Vec<Agreement>,
    /// The judges that do not fail, if there are several and they share pairs.
    pub panel: Option<Panel>,
    /// Which to use.
    pub choice: Choice,
    /// That choice in words.
    pub conclusion: String,
    /// Caveats.
    pub notes: Vec<String>,
    /// A study's calls.
    pub calls: Option<Calls>,
    /// What they cost.
    pub spent_usd: Option<f64>,
}

/// A figure and its interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The pairs that it rests on.
    pub pairs: u64,
    /// The figure.
    pub value: f64,
    /// The interval's low end.
    pub low: f64,
    /// Its high end.
    pub high: f64,
}

/// One judge. All but `stability` comes from the first time that it was asked. Its shares leave
/// out the pairs on which a call failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JudgeResult {
    /// Its name.
    pub name: String,
    /// Its model.
    pub model: Option<String>,
    /// The pairs that it was given, planted ones aside.
    pub pairs: u64,
    /// Those with a label.
    pub labelled: u64,
    /// The share of its verdicts, in both orders, that equal the label. A missing one is wrong.
    pub accuracy: Option<f64>,
    /// Its interval.
    pub accuracy_interval: Option<[f64; 2]>,
    /// Cohen's, of the original order against the label. A missing verdict is a class of its own.
    pub kappa: Option<f64>,
    /// Its interval.
    pub kappa_interval: Option<[f64; 2]>,
    /// The share of pairs with the same verdict in both orders, two missing ones included.
    pub consistency: Option<f64>,
    /// Pairs in which the answer shown first won both times.
    pub first: u64,
    /// Pairs in which the answer shown second won both times.
    pub second: u64,
    /// What it made of the pairs labelled as ties.
    pub on_ties: OnTies,
    /// What it says whatever the answers are, if it is that kind of judge.
    pub always: Option<Habit>,
    /// The chance that two askings of a pair in one order name the same winner.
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
    /// Whether that is enough.
    pub standing: Standing,
    /// Whether its failed calls could change that.
    pub unsettled: bool,
    /// Why it fails, where `tested` does not show it.
    pub fault: Option<Fault>,
}

/// The pairs labelled as ties, and those of them in which one side won in both orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OnTies {
    /// All of them.
    pub pairs: u64,
    /// Won by the answer shown first.
    pub first: u64,
    /// Won by the answer shown second.
    pub second: u64,
    /// Won by answer A.
    pub a: u64,
    /// Won by answer B.
    pub b: u64,
}

/// What fails a judge, whatever its accuracy on the pairs that the choice rests on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// Its first replies could not be read: why, and the remedy.
    Unreadable(String),
    /// Its accuracy on each answer's largest planted errors, where there was evidence.
    Blind(Estimate),
    /// Its accuracy on labels that are too few to pass it.
    Labels(Estimate),
}

/// A verdict that never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Habit {
    /// The answer shown first.
    First,
    /// The answer shown second.
    Second,
    /// A tie.
    Tie,
}

/// A liking for one kind of answer, over the pairs in which just one answer is of that kind.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preference {
    /// The share of verdicts that such an answer won, a tie counting half.
    pub wins: Estimate,
    /// Accuracy where such an answer is right, less accuracy where it is wrong. No bias is 0.
    pub beyond_labels: Option<Estimate>,
}

/// How much of an answer was corrupted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorSize {
    /// One fact.
    One,
    /// Half of three or more facts, rounded up.
    Half,
    /// All of two or more facts.
    All,
    /// A run's own probe: every fact, or else another event's answer.
    Probe,
}

/// A judge's accuracy on errors of one size.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sensitivity {
    /// The size.
    pub size: ErrorSize,
    /// The share of verdicts for the intact answer.
    #[serde(flatten)]
    pub caught: Estimate,
}

/// Where a judge's interval lies against the bar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// Above it.
    Passes,
    /// Across it, or there is none, or failed calls could move it.
    Unproven,
    /// Below it, or the judge goes by position alone, or has a [`Fault`].
    Fails,
}

/// How alike two judges are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agreement {
    /// Their names.
    pub judges: [String; 2],
    /// The share of verdicts, of those that both gave, that name the same winner.
    #[serde(flatten)]
    pub same: Estimate,
}

/// The judges that do not fail, together, on the pairs that all were given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Panel {
    /// How many judges.
    pub judges: u64,
    /// The pairs that they share, planted ones aside.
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    /// Its name, if any passes.
    pub judge: Option<String>,
    /// Others that pass, and that no judge is shown to beat.
    pub rivals: Vec<String>,
    /// Those of them that share no tested pair with it.
    pub uncompared: Vec<String>,
    /// Whether it was picked from among those for its price.
    pub by_price: bool,
    /// What gives the right verdicts.
    pub basis: Option<Basis>,
    /// The accuracy that a judge's interval must clear.
    pub bar: f64,
}

/// Where the right verdicts come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// The pairs' labels.
    Labels,
    /// Planted errors, where too few labels name a winner.
    Planted,
}
