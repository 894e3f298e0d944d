//! A turn from its first call until it is written.

use std::time::Instant;

use reenact_events::LoggedUsage;
use reenact_wire::{Api, Reply};

use super::digest::Digest;
use super::text::{Kept, Transcript};
use crate::folder::rows::{Outcome, Served, Turn};
use crate::id::EventId;

#[derive(Clone)]
pub struct OpenTurn {
    pub id: EventId,
    pub api: Api,
    pub conversation: Option<Digest>,
    /// The application's name for the conversation, where text is kept.
    pub conversation_name: Option<String>,
    /// The model that the last call was sent to.
    pub model: Option<String>,
    /// The model that the last answered call was sent to.
    pub answered_by: Option<String>,
    /// The name that the last reply gave.
    pub served_model: Option<String>,
    /// Whether `model` is one of Azure's deployments, which has no other name.
    pub names_deployment: bool,
    pub served: Served,
    /// Whether its calls were answered by more than one model.
    pub is_mixed: bool,
    /// Whether the application began the answer for the model.
    pub is_prefilled: bool,
    pub outcome: Outcome,
    pub status: Option<u16>,
    pub candidate_status: Option<u16>,
    /// Set if its last call was the candidate's, and was not answered.
    pub retry_cause: Option<RetryCause>,
    /// The calls that were answered.
    pub calls: u32,
    pub tool_calls: Option<u32>,
    pub whole: Totals,
    /// The calls since the last user message, which an event takes as its question.
    pub since_question: Totals,
    /// `None` until a call is answered.
    pub text: Option<Kept<Transcript>>,
}

/// Why a call of the candidate's is being made again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RetryCause {
    /// The candidate was seen to fail.
    Failed,
    /// The client left before a reply began, and only its retry shows that it had given up.
    Left,
}

/// The tokens and time of a run of answered calls.
#[derive(Clone, Copy, Default)]
pub enum Totals {
    #[default]
    Empty,
    Known {
        started: Instant,
        ended: Instant,
        /// Input and output tokens, if every call reported them.
        tokens: Option<(u64, u64)>,
    },
    /// The turn's first calls were not seen, and a partial total would be misleading.
    Unknown,
}

impl Totals {
    pub fn add(&mut self, reply: &Reply, from: Instant, ended: Instant) {
        let (started, before) = match *self {
            Self::Empty => (from, Some((0, 0))),
            Self::Known {
                started, tokens, ..
            } => (started, tokens),
            Self::Unknown => return,
        };
        let tokens = before.zip(reply.usage).map(|((input, output), usage)| {
            let input = usage.total_input().saturating_add(input);
            (input, usage.output.saturating_add(output))
        });
        *self = Self::Known {
            started,
            ended,
            tokens,
        };
    }

    pub fn usage(self) -> Option<LoggedUsage> {
        let Self::Known { tokens, .. } = self else {
            return None;
        };
        tokens.map(|(input, output)| LoggedUsage {
            input_tokens: Some(input),
            output_tokens: Some(output),
        })
    }

    pub fn latency_ms(self) -> Option<f64> {
        let Self::Known { started, ended, .. } = self else {
            return None;
        };
        Some((ended - started).as_micros() as f64 / 1e3)
    }
}

impl OpenTurn {
    pub fn is_whole(&self) -> bool {
        matches!(self.outcome, Outcome::Answered | Outcome::EndedInCall)
    }

    pub fn bytes(&self) -> usize {
        let text = self.text.iter().flatten().map(Transcript::bytes);
        text.sum::<usize>()
    }

    pub fn row(&self, logged: bool) -> Turn {
        let totals = match self.is_whole() {
            true => self.whole,
            false => Totals::Unknown,
        };
        Turn {
            id: self.id,
            time: self.id.time(),
            model: self.model.clone(),
            served: self.served,
            outcome: self.outcome,
            status: self.status,
            candidate_status: self.candidate_status,
            calls: self.calls.saturating_add(u32::from(!self.is_whole())),
            tool_calls: self.tool_calls.filter(|_| self.is_whole()),
            input_tokens: totals.usage().and_then(|usage| usage.input_tokens),
            output_tokens: totals.usage().and_then(|usage| usage.output_tokens),
            latency_ms: totals.latency_ms(),
            conversation: self.conversation.map(Digest::short),
            logged,
        }
    }
}
