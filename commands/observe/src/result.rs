//! What was observed, apart from any layout. These are the keys of `reenact observe --json`.

use serde::Serialize;

/// What a log says of its groups before anything is replayed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Observation {
    pub format: u32,
    pub headline: String,
    /// What the events are grouped by.
    pub by: String,
    /// How an event with no flag was counted.
    pub blank_flags: BlankFlags,
    pub groups: Vec<Group>,
    /// The candidate against the baseline, if there are two to compare.
    pub comparison: Option<Comparison>,
    /// The p-value of a test by conversation, if events share conversations. The headline then
    /// rests on it.
    pub conversation_p: Option<f64>,
    /// Whether the two groups were asked different things, if the file has enough questions to tell.
    pub drift: Option<Drift>,
    /// What was assumed or left out.
    pub notes: Vec<String>,
}

/// How an event with no flag is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum BlankFlags {
    /// It counts as not flagged.
    No,
    /// It is left out of the rates.
    Unknown,
}

/// The events of one model, or of one value of a label.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Group {
    #[serde(flatten)]
    pub flags: Slice,
    /// The dated names of its model that are counted in it.
    pub aliases: Vec<String>,
    /// Each variable that it has values for.
    pub measures: Vec<Measure>,
    /// The flags of each week, named by its Monday in UTC.
    pub weeks: Vec<Slice>,
    /// The flags of the events that called each tool.
    pub tools: Vec<Slice>,
}

/// Some events and their flag rate.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Slice {
    pub name: String,
    pub events: u64,
    /// How many events count towards the rate.
    pub rated: u64,
    /// How many events were flagged.
    #[serde(rename = "flagged")]
    pub corrected: u64,
    /// The share of the rated events that were flagged.
    pub rate: Option<f64>,
    /// The start of the rate's 95% Wilson interval.
    pub low: Option<f64>,
    pub high: Option<f64>,
}

/// Something measured of each event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Variable {
    /// Tokens, summed over the turn's calls.
    InputTokens,
    /// Tokens, summed over the turn's calls.
    OutputTokens,
    ToolCalls,
    ToolsOffered,
    LatencyMs,
    QuestionChars,
}

/// A variable in one group.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Measure {
    pub name: Variable,
    /// The events that have a value.
    pub n: u64,
    pub mean: f64,
    pub median: f64,
    pub p95: f64,
}

/// How the candidate differs from the baseline.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    pub baseline: String,
    pub candidate: String,
    /// The candidate's flag rate over the baseline's, unless that is 0.
    pub rate_ratio: Option<f64>,
    /// The candidate's odds of a flag over the baseline's.
    pub odds_ratio: Option<f64>,
    /// The start of the odds ratio's 95% interval.
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// The p-value of Fisher's exact test, two-sided.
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
    pub name: Variable,
    /// The mean in the baseline.
    pub baseline: f64,
    pub candidate: f64,
    /// The Mann-Whitney p-value, Holm-adjusted over the variables and labels.
    pub p: Option<f64>,
    /// Whether the difference is both significant and large enough to matter.
    pub moved: bool,
}

/// How a label's values differ between the two groups.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mix {
    pub name: String,
    /// The share of events that would have to change value for the mixes to match.
    pub distance: f64,
    /// The chi-squared p-value, Holm-adjusted over the variables and labels.
    pub p: Option<f64>,
    /// Whether the difference is both significant and large enough to matter.
    pub moved: bool,
    /// The odds ratio of a flag between events with the same value (Mantel-Haenszel).
    pub odds_ratio: Option<f64>,
    /// The start of its 95% interval.
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// Each value's shares, the most changed first.
    pub values: Vec<Share>,
}

/// The share of each group's events that have one value of a label.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Share {
    /// The value, or none for events without the label.
    pub name: Option<String>,
    pub baseline: f64,
    pub candidate: f64,
}

/// How the candidate's questions differ from the baseline's.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Drift {
    /// How many conversations were compared, in both groups together.
    pub conversations: usize,
    /// The p-value for both groups being asked the same things.
    pub p: f64,
    pub differs: bool,
    /// The topics that grew or shrank by more than chance explains, the clearest first.
    pub topics: Vec<ChangedTopic>,
    /// What the other questions do to the flag rate, if they differ and both groups have flags.
    pub flags: Option<ExplainedFlags>,
}

/// Some similar questions that the candidate was asked more or less often.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ChangedTopic {
    pub description: String,
    /// Its share of the baseline's conversations.
    pub baseline: f64,
    pub candidate: f64,
    /// The flag rate of the baseline's answers on it.
    pub baseline_rate: Option<f64>,
    pub candidate_rate: Option<f64>,
    /// The p-value for its change, allowing for the search.
    pub p: f64,
}

/// The change in the flag rate, and the parts of it that come with being asked other questions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct ExplainedFlags {
    /// The candidate's rate less the baseline's, in the compared conversations.
    pub change: f64,
    /// How the baseline's rate would have changed, had it been asked the candidate's questions.
    pub explained: f64,
    /// The start of the 95% interval of `explained`.
    pub low: f64,
    pub high: f64,
    /// The part from topics that the baseline was hardly asked, so that its rate there is unknown.
    pub new_topics: f64,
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
