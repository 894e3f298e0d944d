//! A replay's state, with no I/O. It says whether a request, a tool call or the end comes next.

use std::collections::VecDeque;

use reenact_records::Outcome;
use reenact_variants::pad_last_result;
use reenact_wire::{Block, Message, Reply, Request, Role, Stop, Text, ToolCall, ToolResult};

pub struct Replay {
    request: Request,
    steps: u32,
    max_steps: u32,
    unanswered: VecDeque<ToolCall>,
    /// Padding that is still to follow the tool results.
    trailing: Option<Text>,
    has_padded: bool,
    ended: Option<(Outcome, Text)>,
}

pub enum Next<'a> {
    /// Send this request as this step, and pass the reply to [`Replay::take_reply`].
    Send(&'a Request, u32),
    /// Answer this, and hand the result to [`Replay::take_result`].
    Tool(&'a ToolCall),
    /// How the replay ended, and its answer.
    End(Outcome, Text),
}

impl Replay {
    pub fn new(request: Request, max_steps: u32, trailing: Option<Text>) -> Self {
        Self {
            request,
            steps: 0,
            max_steps,
            unanswered: VecDeque::new(),
            trailing,
            has_padded: false,
            ended: None,
        }
    }

    pub fn next(&self) -> Next<'_> {
        match (&self.ended, self.unanswered.front()) {
            (Some((outcome, answer)), _) => Next::End(outcome.clone(), answer.clone()),
            (None, Some(call)) => Next::Tool(call),
            (None, None) => Next::Send(&self.request, self.steps),
        }
    }

    /// Ends it with these tool calls as its answer.
    pub fn end_in_calls(&mut self, answer: Text) {
        self.ended = Some((Outcome::Called, answer));
    }

    /// Drops any padding that has not been sent yet.
    pub fn drop_padding(&mut self) {
        self.trailing = None;
    }

    pub fn take_reply(&mut self, Reply { message, stop, .. }: Reply) {
        self.steps += 1;
        // Some servers report a plain end beside tool calls, so the calls themselves decide.
        let goes_on = stop == Stop::Paused || message.tool_calls().next().is_some();
        // An answer that came before the padding does not test it, so the model is asked again.
        let is_answer = !goes_on && !matches!(stop, Stop::Refusal | Stop::CutOff);
        if is_answer && self.steps < self.max_steps && self.pad_results() {
            return;
        }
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

    /// Sets the output cap for this step and all later ones.
    pub fn set_output_cap(&mut self, tokens: u64) {
        (self.request.params).insert("max_tokens".to_owned(), tokens.into());
    }

    /// From now on the model may call no tool.
    pub fn forbid_tool_calls(&mut self) {
        self.request.forbid_tool_calls = true;
    }

    /// Adds the trailing padding if a round of results has just ended, and returns whether it did.
    /// It is never moved afterwards, since signed thinking is valid only while earlier messages
    /// stay the same.
    pub fn pad_results(&mut self) -> bool {
        let messages = &mut self.request.messages;
        let is_due = self.unanswered.is_empty()
            && messages.last().is_some_and(|last| last.role == Role::Tool);
        let Some(trailing) = self.trailing.take_if(|_| is_due) else {
            return false;
        };
        pad_last_result(messages, &trailing);
        self.has_padded = true;
        true
    }

    pub fn has_padded(&self) -> bool {
        self.has_padded
    }

    pub fn take_result(&mut self, result: ToolResult) {
        self.unanswered.pop_front();
        self.request.messages.push(Message {
            role: Role::Tool,
            content: vec![Block::ToolResult(result)],
        });
    }
}
