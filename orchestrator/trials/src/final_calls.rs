//! Decides where to stop the replay of a turn that ends in tool calls, here called its final calls.

use std::collections::VecDeque;

use reenact_events::{Event, calls_as_answer};
use reenact_judges::match_calls;
use reenact_plan::Setup;
use reenact_variants::{Mode, Source, Tape};
use reenact_wire::{Message, Reply, Stop, Text, ToolCall, ToolResult};

use crate::event_run::EventRun;

/// The result of a final call that has no logged one. It holds nothing that looks like a fact.
const STUB: &str = "ok";

/// One replay's progress through the final calls of its logged turn.
pub struct FinalCalls<'a> {
    run: &'a EventRun<'a>,
    setup: &'a Setup,
    /// The tools of the final calls that are still to be made.
    final_left: Vec<&'a str>,
    /// The tools of all scored logged calls that are still to be made.
    scored_left: Vec<&'a str>,
    /// The final calls that were made.
    made: Vec<ToolCall>,
    /// For each call of the last reply, whether it is answered here.
    own: VecDeque<bool>,
    has_stubbed: bool,
    /// The log's last results have been served, so the next reply is the last.
    is_closed: bool,
    /// The replies that make up the answer, each with its step.
    replies: Vec<(u32, Text)>,
}

/// What the tool calls of one reply amount to.
#[derive(Default)]
struct Round {
    closes: bool,
    closes_with_scored: bool,
    lacks_result: bool,
    leaves_log: bool,
}

impl<'a> FinalCalls<'a> {
    pub fn new(run: &'a EventRun<'a>, setup: &'a Setup) -> Self {
        let event = run.event;
        let name = |call: &'a ToolCall| call.name.as_str();
        let steps: &[Message] = match run.plan.replay.tools {
            Mode::Frozen => &[],
            _ if !event.ends_in_call() => &[],
            _ => event.steps(),
        };
        let logged = steps.iter().flat_map(Message::tool_calls);
        let logged = logged.chain(event.last_calls()).map(name);
        Self {
            run,
            setup,
            final_left: event.last_calls().map(name).collect(),
            scored_left: logged.filter(|tool| run.scores_tool(tool)).collect(),
            made: Vec::new(),
            own: VecDeque::new(),
            has_stubbed: false,
            is_closed: false,
            replies: Vec::new(),
        }
    }

    /// Whether a scored final call has been made. Padding that comes later cannot have caused it.
    pub fn has_acted(&self) -> bool {
        (self.made.iter()).any(|call| self.run.scores_tool(&call.name))
    }

    /// Whether a call in the next reply is scored. Past the end of the log, only a repeated final
    /// call is, or a call to a tool that the settings name.
    pub fn counts(&self, call: &ToolCall) -> bool {
        let rules = self.run.plan.actions.as_ref();
        let Some(rules) = rules.filter(|_| self.is_closed) else {
            return true;
        };
        let final_calls = self.run.event.last_calls().chain(&self.made);
        rules.tools.iter().flatten().any(|tool| *tool == call.name)
            || match_calls(final_calls, [call], &rules.ignore).right > 0
    }

    /// Takes the reply of a step, after `fetched` results have been served. If the replay ends
    /// here, it returns the final calls as the answer.
    pub fn take_reply(
        &mut self,
        reply: &Reply,
        step: u32,
        tape: &Tape,
        fetched: usize,
    ) -> Option<Text> {
        if !self.run.event.ends_in_call() {
            return None;
        }
        let message = &reply.message;
        let is_whole = !matches!(reply.stop, Stop::Refusal | Stop::CutOff);
        let is_counted = is_whole && message.tool_calls().any(|call| self.counts(call));
        if !is_counted && !self.is_closed {
            let is_final = is_whole && reply.stop != Stop::Paused;
            return (is_final && !self.replies.is_empty()).then(|| self.answer());
        }
        let (is_shown, ends) = match self.is_closed {
            true => (is_counted, true),
            false => self.follow(message, step, tape, fetched),
        };
        if is_shown {
            self.replies.push((step, calls_as_answer(message)));
        }
        ends.then(|| self.answer())
    }

    /// Whether the reply is part of the answer, and whether it ends the replay.
    fn follow(&mut self, reply: &Message, step: u32, tape: &Tape, fetched: usize) -> (bool, bool) {
        let is_at_end = self.is_frozen() || fetched >= self.steps().count();
        let (mut tape, mut round) = (tape.clone(), Round::default());
        for call in reply.tool_calls() {
            self.take_call(call, &mut tape, is_at_end, &mut round);
        }
        // An unscored tool must not end the replay before a scored one is called.
        let is_done = round.closes
            && self.final_left.is_empty()
            && (round.closes_with_scored || self.scored_left.is_empty());
        let is_unanswered = round.lacks_result || (is_at_end && !has_results(self.run.event));
        let is_out_of_steps = step + 1 >= self.run.plan.replay.max_steps;
        let ends =
            round.leaves_log || (is_done && is_unanswered) || (round.closes && is_out_of_steps);
        self.has_stubbed |= round.lacks_result && round.closes_with_scored;
        self.is_closed = is_done && is_at_end;
        if self.is_closed {
            self.own.iter_mut().for_each(|is_own| *is_own = true);
        }
        (round.closes || ends, ends)
    }

    fn take_call(&mut self, call: &ToolCall, tape: &mut Tape, is_at_end: bool, round: &mut Round) {
        let is_scored = self.run.scores_tool(&call.name);
        let is_last = self
            .run
            .event
            .last_calls()
            .any(|last| last.name == call.name);
        let is_step = self.steps().any(|logged| logged.name == call.name);
        // A live tool is never run for the action that ends the turn.
        let is_live = self.run.live_service(self.setup, &call.name).is_some()
            && (!is_last || (is_step && !is_at_end));
        let has_result = is_live || tape.answer(call).source != Source::Miss;
        let is_final_call = is_last && (!has_result || is_at_end || !is_step);
        take(&mut self.scored_left, &call.name);
        self.own.push_back(is_final_call);
        let is_beyond = if is_final_call {
            self.made.push(call.clone());
            round.closes = true;
            round.closes_with_scored |= is_scored;
            round.lacks_result |= !has_result;
            !take(&mut self.final_left, &call.name) && !has_result
        } else {
            self.is_frozen() || (!has_result && (is_at_end || self.has_stubbed))
        };
        round.leaves_log |= is_scored && is_beyond;
    }

    /// The result of the reply's next call, if it is a final call: the logged result, or a stub.
    pub fn result(&mut self, call: &ToolCall, tape: &mut Tape) -> Option<ToolResult> {
        let answer = self.own.pop_front()?.then(|| tape.answer(call))?;
        let is_last = self
            .run
            .event
            .last_calls()
            .any(|last| last.name == call.name);
        Some(match answer.source {
            Source::Miss if is_last => ToolResult {
                text: STUB.into(),
                is_error: false,
                ..answer.result
            },
            _ => answer.result,
        })
    }

    /// The steps whose replies make up the answer.
    pub fn answer_steps(&self) -> Vec<u32> {
        self.replies.iter().map(|reply| reply.0).collect()
    }

    fn answer(&self) -> Text {
        let texts: Vec<&str> = self.replies.iter().map(|reply| &*reply.1).collect();
        texts.join("\n").into()
    }

    fn steps(&self) -> impl Iterator<Item = &ToolCall> {
        let steps = self.setup.scenario.steps.iter();
        steps.flat_map(Message::tool_calls)
    }

    fn is_frozen(&self) -> bool {
        self.run.plan.replay.tools == Mode::Frozen
    }
}

fn has_results(event: &Event) -> bool {
    let mut results = event.ending().iter().flat_map(Message::tool_results);
    results.next().is_some()
}

/// Removes one `tool`, and returns whether there was one.
fn take(tools: &mut Vec<&str>, tool: &str) -> bool {
    let at = tools.iter().position(|listed| *listed == tool);
    at.map(|at| tools.swap_remove(at)).is_some()
}
