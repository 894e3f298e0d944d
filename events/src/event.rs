//! One logged user turn.

use std::collections::{BTreeMap, HashSet};

use reenact_wire::{Message, Params, Text, Tool, ToolCall, ToolResult};

use crate::fields::LoggedUsage;
use crate::turn::Turn;
use crate::{Expected, Grades, Retrieved, pairing};

/// One logged user turn: what the model was given, the tools it called, and what it answered.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// The id in the log, or a hash of the event's content.
    pub id: String,
    pub model: Option<String>,
    /// The conversation that it is a turn of.
    pub conversation: Option<String>,
    pub time: Option<String>,
    /// Whether the user flagged the answer.
    pub corrected: Option<bool>,
    /// Anything to select or slice by.
    pub labels: BTreeMap<String, String>,
    /// The right answer, where it is known.
    pub expected: Option<Expected>,
    /// The scores that another tool gave the logged answer, by name.
    pub scores: BTreeMap<String, f64>,
    /// The logged generation settings.
    pub params: Params,
    /// The logged token counts.
    pub usage: Option<LoggedUsage>,
    pub latency_ms: Option<f64>,
    pub tools: Vec<Tool>,
    /// What the pipeline's search gave, best first. An empty list is a search with no results.
    pub retrieved: Option<Vec<Retrieved>>,
    /// The relevance judgments that `retrieved` is scored against.
    pub relevant: Option<Grades>,
    /// Whether the question can be answered from the collection.
    pub answerable: Option<bool>,
    pub(crate) turn: Turn,
}

impl Event {
    /// What the model's first call was sent: the history and the question, then any system
    /// messages that the application put straight after the question.
    pub fn prompt(&self) -> &[Message] {
        &self.turn.messages[..self.turn.first_step]
    }

    /// The messages before the question, system prompt included.
    pub fn history(&self) -> &[Message] {
        &self.turn.messages[..self.turn.question]
    }

    /// The last user message that was answered.
    pub fn question(&self) -> &Message {
        &self.turn.messages[self.turn.question]
    }

    /// The logged calls and results between the prompt and the answer. Each message with calls is
    /// followed by one message with all of their results.
    pub fn steps(&self) -> &[Message] {
        &self.turn.messages[self.turn.first_step..]
    }

    /// The logged answer. For a turn that ends in calls, it is those calls written out.
    pub fn answer(&self) -> Text {
        self.turn.answer.clone()
    }

    /// Whether an answer was logged. An event with `retrieved` may have none: its answer is then
    /// empty, and so is its question if it has no messages.
    pub fn has_answer(&self) -> bool {
        !self.turn.answer.is_empty()
    }

    /// The text to take facts from: the logged answer, or nothing if the turn ends in calls.
    pub fn statement(&self) -> Text {
        match self.ends_in_call() {
            true => Text::default(),
            false => self.answer(),
        }
    }

    /// Whether the turn ends in tool calls, and not in an answer.
    pub fn ends_in_call(&self) -> bool {
        !self.turn.ending.is_empty()
    }

    /// For a turn that ends in calls, those calls, and their results if they are logged.
    pub fn ending(&self) -> &[Message] {
        &self.turn.ending
    }

    pub fn last_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.ending().iter().flat_map(Message::tool_calls)
    }

    /// Each call in the steps, with its result.
    pub fn exchanges(&self) -> impl Iterator<Item = (&ToolCall, &ToolResult)> {
        pairing::exchanges(self.steps())
    }

    pub fn is_flagged(&self) -> bool {
        self.corrected == Some(true)
    }

    /// The tools that the turn calls but the event has no schema for, each named once.
    pub fn undeclared_tools(&self) -> Vec<&str> {
        let mut known: HashSet<&str> = self.tools.iter().map(|tool| &*tool.name).collect();
        self.steps()
            .iter()
            .flat_map(Message::tool_calls)
            .chain(self.last_calls())
            .map(|call| &*call.name)
            .filter(|name| known.insert(name))
            .collect()
    }
}

/// The label that identifies a sample's input, apart from the prompt that it was put in.
pub const INPUT_HASH: &str = "input_hash";
/// The label that identifies the checks which gave an event its `scores`.
pub const SCORING_HASH: &str = "scoring_hash";
/// The label that names the provider and prompt, where an evaluation ran several.
pub const COLUMN: &str = "column";
