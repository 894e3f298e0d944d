//! What the telemetry reader takes and returns.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::cell::{DateOrder, Decimal};

/// One turn's measurements.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub model: Option<String>,
    /// The conversation that it is a turn of.
    pub conversation: Option<String>,
    pub time: Option<Timestamp>,
    /// Whether the user flagged the answer.
    pub corrected: Option<bool>,
    /// An event's labels, or a table's other columns.
    pub labels: BTreeMap<String, String>,
    /// Input, summed over the turn's calls.
    pub input_tokens: Option<f64>,
    /// Output, summed over the turn's calls.
    pub output_tokens: Option<f64>,
    pub latency_ms: Option<f64>,
    pub tool_calls: Option<f64>,
    /// The tool of each call, where the file names them.
    pub tools_called: Vec<String>,
    pub tools_offered: Option<f64>,
    pub question_chars: Option<f64>,
    /// What the user asked, where the file has it.
    pub question: Option<String>,
}

/// What the user has said about the file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The column of telemetry that holds the flag.
    pub flag: Option<String>,
    pub dates: Option<DateOrder>,
    pub decimal: Option<Decimal>,
}

/// What kind of file was read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// Whether it holds events, which can be replayed.
    pub has_text: bool,
    /// What was assumed in reading it.
    pub notes: Vec<String>,
}
