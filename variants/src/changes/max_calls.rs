//! Caps a trial's tool calls.

use reenact_wire::{Message, ToolCall, ToolResult};

use super::prune::remove_calls;

// This text must hold no name or figure, because an answer could repeat it as a fact.
const PAST_THE_CAP: &str = "error: the limit on tool calls is reached; answer with what you have.";

/// Counts a trial's tool calls against `max_calls`. Each trial needs a copy of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cap {
    left: Option<u32>,
    refused: u32,
}

impl Cap {
    pub(crate) fn new(max_calls: Option<u32>) -> Self {
        Self {
            left: max_calls,
            refused: 0,
        }
    }

    /// Counts a call. Returns an error result for the model if the call is over the limit.
    pub fn refuse(&mut self, call: &ToolCall) -> Option<ToolResult> {
        if !self.is_reached() {
            self.left = self.left.map(|left| left - 1);
            return None;
        }
        self.refused += 1;
        Some(ToolResult {
            call_id: call.id.clone(),
            text: PAST_THE_CAP.into(),
            media: Vec::new(),
            is_error: true,
        })
    }

    /// Whether no calls are left, so that the model must answer.
    pub fn is_reached(self) -> bool {
        self.left == Some(0)
    }

    pub fn refused(self) -> u32 {
        self.refused
    }

    /// Removes the logged calls that are over the limit from `steps`, and returns the cap after
    /// them.
    pub(crate) fn after_steps(mut self, steps: &mut Vec<Message>) -> Self {
        if self.left.is_some() {
            remove_calls(steps, |call| self.refuse(call).is_some());
        }
        self
    }
}
