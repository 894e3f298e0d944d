//! A replay as a pure step: from the replies so far to the next request, a tool call or the end.

use std::collections::VecDeque;

use reenact_analysis::Outcome;
use reenact_wire::{Block, Message, Reply, Request, Role, Stop, Text, ToolCall, ToolResult};

pub struct Replay {
    request: Request,
    steps: u32,
    max_steps: u32,
    unanswered: VecDeque<ToolCall>,
    ended: Option<(Outcome, Text)>,
}

pub enum Next<'a> {
    /// Send this, as the step of this number, and hand the reply to [`Replay::take_reply`].
    Ask(&'a Request, u32),
    /// Answer this, and hand the result to [`Replay::take_result`].
    Tool(&'a ToolCall),
    /// How it ended, and the model's last words.
    End(Outcome, Text),
}

impl Replay {
    pub fn new(request: Request, max_steps: u32) -> Self {
        Self {
            request,
            steps: 0,
            max_steps,
            unanswered: VecDeque::new(),
            ended: None,
        }
    }

    pub fn next(&self) -> Next<'_> {
        match (&self.ended, self.unanswered.front()) {
            (Some((outcome, answer)), _) => Next::End(outcome.clone(), answer.clone()),
            (None, Some(call)) => Next::Tool(call),
            (None, None) => Next::Ask(&self.request, self.steps),
        }
    }

    pub fn take_reply(&mut self, Reply { message, stop, .. }: Reply) {
        self.steps += 1;
        // Some servers report a plain end beside tool calls, so the calls themselves decide.
        let goes_on = stop == Stop::Paused || message.tool_calls().next().is_some();
        let outcome = match stop {
            Stop::Refusal => Outcome::Refused,
            Stop::CutOff => Outcome::CutOff,
            _ if !goes_on => Outcome::Answered,
            _ if self.steps >= self.max_steps => Outcome::ToolLoop,
            _ => {
                self.unanswered = message.tool_calls().cloned().collect();
                return self.request.messages.push(message);
            }
        };
        self.ended = Some((outcome, message.text()));
    }

    pub fn take_result(&mut self, result: ToolResult) {
        self.unanswered.pop_front();
        self.request.messages.push(Message {
            role: Role::Tool,
            content: vec![Block::ToolResult(result)],
        });
    }
}
