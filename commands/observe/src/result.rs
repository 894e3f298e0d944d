//! What was observed, apart from any layout. These are the keys of `reenact observe --json`.

use serde::Serialize;

/// What a log says of its groups before anything is replayed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Observation {
    /// The version of this layout.
    pub format: u32,
    /// The answer, in plain words.
    pub headline: String,
    /// What the events are grouped by.
    pub by: String,
    /// How an event with no flag was counted.
    pub blank_flags: BlankFlags,
    /// The groups, earliest first.
    pub groups: Vec<Group>,
    /// The candidate against the baseline, if there are two to compare.
    pub comparison: Option<Comparison>,
    /// The test of their flags by conversation, where events share one. The headline then rests on it.
    pub conversation_p: Option<f64>,
    /// What was assumed or left out.
    pub notes: Vec<String>,
}

/// How an event with no flag is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum BlankFlags {
    /// As not flagged.
    No,
    /// It is left out of the rates.
    Unknown,
}

/// The events of one model, or of one value of a label.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Group {
    /// Its name and flags.
    #[serde(flatten)]
    pub flags: Slice,
    /// The dated names of its model that are counted in it.
    pub aliases: Vec<String>,
    /// Each variable that it has values for.
    pub measures: Vec<Measure>,
    /// By the Monday, in UTC, that starts each week.
    pub weeks: Vec<Slice>,
    /// The events that called each tool.
    pub tools: Vec<Slice>,
}

/// Some events and their flag rate.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Slice {
    /// What they have in common.
    pub name: String,
    /// All of them.
    pub events: u64,
    /// Those that count towards the rate.
    pub rated: u64,
    /// Those that were flagged.
    #[serde(rename = "flagged")]
    pub corrected: u64,
    /// The flagged over the rated.
    pub rate: Option<f64>,
    /// The start of the rate's 95% Wilson interval.
    pub low: Option<f64>,
    /// Its end.
    pub high: Option<f64>,
}

/// Something measured of each event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Variable {
    /// Summed over the turn's calls.
    InputTokens,
    /// Summed over the turn's calls.
    OutputTokens,
    /// Calls made in the turn.
    ToolCalls,
    /// Tools on offer.
    ToolsOffered,
    /// Milliseconds to the answer.
    LatencyMs,
    /// Characters in the question.
    QuestionChars,
}

/// A variable in one group.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Measure {
    /// Which.
    pub name: Variable,
    /// The events that have a value.
    pub n: u64,
    /// Their mean.
    pub mean: f64,
    /// Their median.
    pub median: f64,
    /// Their 95th percentile.
    pub p95: f64,
}

/// The candidate against the baseline.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    /// The group before the change.
    pub baseline: String,
    /// The group after it.
    pub candidate: String,
    /// The candidate's flag rate over the baseline's, unless that is 0.
    pub rate_ratio: Option<f64>,
    /// The candidate's odds of a flag over the baseline's.
    pub odds_ratio: Option<f64>,
    /// The start of the odds ratio's 95% interval.
    pub low: Option<f64>,
    /// Its end.
    pub high: Option<f64>,
    /// Fisher's exact test, two-sided.
    pub p: Option<f64>,
    /// Whether 0.5 was added to each count for the odds ratio, because one is 0.
    pub zero_corrected: bool,
    /// Each variable that both groups have.
    pub variables: Vec<Shift>,
    /// Each label that takes a few values.
    pub labels: Vec<Mix>,
}

/// How a variable differs between the two groups.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Shift {
    /// Which.
    pub name: Variable,
    /// The baseline's mean.
    pub baseline: f64,
    /// The candidate's mean.
    pub candidate: f64,
    /// Mann-Whitney, Holm-adjusted over the variables and labels.
    pub p: Option<f64>,
    /// Whether the difference is both significant and large enough to matter.
    pub moved: bool,
}

/// How a label's values differ between the two groups.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mix {
    /// The label.
    pub name: String,
    /// The share of events that would have to change value for the mixes to match.
    pub distance: f64,
    /// Chi-squared, Holm-adjusted over the variables and labels.
    pub p: Option<f64>,
    /// Whether the difference is both significant and large enough to matter.
    pub moved: bool,
    /// The odds ratio of a flag between events with the same value (Mantel-Haenszel).
    pub odds_ratio: Option<f64>,
    /// The start of its 95% interval.
    pub low: Option<f64>,
    /// Its end.
    pub high: Option<f64>,
    /// Each value's shares, the most changed first.
    pub values: Vec<Share>,
}

/// The share of each group's events that have one value of a label.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Share {
    /// The value, or none for events without the label.
    pub name: Option<String>,
    /// In the baseline.
    pub baseline: f64,
    /// In the candidate.
    pub candidate: f64,
}

impl Variable {
    pub const ALL: [Self; 6] = [
        Self::InputTokens,
        Self::OutputTokens,
        Self::ToolCalls,
        Self::ToolsOffered,
        Self::LatencyMs,
        Self::QuestionChars,
    ];
}

impl Comparison {
    /// How a variable differs, if both groups have it.
    pub fn shift(&self, variable: Variable) -> Option<&Shift> {
        self.variables.iter().find(|shift| shift.name == variable)
    }
}
