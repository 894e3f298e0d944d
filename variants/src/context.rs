//! What is the same for every arm of an event.

use reenact_events::seeded;
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Who makes a replay's tool calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// The model, and the tape answers them.
    #[default]
    Tape,
    /// Nobody: the logged calls and results are supplied, and only the answer is written again.
    Frozen,
}

/// The settings that are the same for every arm of an event.
#[derive(Clone, Copy, Debug)]
pub struct ReplayContext<'a> {
    pub seed: u64,
    pub mode: Mode,
    /// Characters per token for the logged model, used to size padding and trimming.
    pub chars_per_token: f64,
    /// Tools whose calls are never answered approximately.
    pub exact: &'a [String],
    /// The pattern that matches retrieved text in the question's message.
    pub evidence_pattern: Option<&'a Regex>,
    /// Whether a real service answers any of the event's tools.
    pub has_live_tools: bool,
}

/// The source of seeded choices for one event.
#[derive(Clone, Copy)]
pub(crate) struct Seed<'a> {
    pub seed: u64,
    pub event: &'a str,
}

impl Seed<'_> {
    pub fn draw(self, choice: &str, item: &str) -> u64 {
        seeded(self.seed, &[choice, self.event, item])
    }
}
