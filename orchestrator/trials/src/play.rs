//! Drives a replay to its end. Requests go to the model, and tool calls to the tape or a live tool.

use reenact_analysis::PROMPT_CUT;
use reenact_cache::{Draw, Side};
use reenact_calls::{Answer, CallError, ModelCall, Outlook};
use reenact_plan::{Arm, Model, Setup};
use reenact_records::{Outcome, TapeCounts, Trailing, TrialUsage};
use reenact_runfolder::Purpose;
use reenact_variants::{Mode, Source, message_chars, tool_chars};
use reenact_wire::{Message, Reply, Request, Role, Stop, Text, ToolCall};

use crate::closing::Closing;
use crate::event_run::{EventRun, Stopped};
use crate::replay::{Next, Replay};
use crate::server_faults::{self, CALL_AS_TEXT, Cut, NOTHING_WRITTEN, UNCHOSEN_CAP};

/// A finished replay.
pub struct ReplayResult {
    pub outcome: Outcome,
    /// `None` if a call failed.
    pub answer: Option<Text>,
    pub served_model: Option<String>,
    /// When its first reply was bought, in seconds since 1970.
    pub time: Option<i64>,
    /// The keys of its answered calls.
    pub calls: Vec<String>,
    /// The steps whose replies make up its answer, if it ended in tool calls.
    pub answer_steps: Vec<u32>,
    /// The tool calls that its model made, except unscored ones past the end of the log.
    pub made: Vec<ToolCall>,
    /// The recorded and live results that its tool calls brought back.
    pub fetched: Vec<Text>,
    /// The tools of its calls that the tape lacked.
    pub missed: Vec<String>,
    /// Its live calls with their results, as a judge reads them.
    pub live: Vec<String>,
    /// Logged results that it never saw, because it made those calls live.
    pub outdated: Vec<Text>,
    /// Its live results as they were before `redact` and `trim`.
    pub uncut: Vec<Text>,
    pub trailing: Option<Trailing>,
    pub usage: TrialUsage,
    pub tape: TapeCounts,
}

impl EventRun<'_> {
    pub fn first_request(&self, setup: &Setup) -> Request {
        let is_frozen = self.recipe.replay.tools == Mode::Frozen;
        Request {
            forbid_tool_calls: (is_frozen && !self.event.ends_in_call())
                || setup.scenario.cap.is_reached(),
            ..setup.request()
        }
    }

    pub fn ask<'r>(
        &'r self,
        arm: &'r Arm,
        setup: &'r Setup,
        request: &'r Request,
        purpose: Purpose,
        (repeat, day): (u32, Option<i64>),
    ) -> ModelCall<'r> {
        ModelCall {
            model: &setup.model,
            request,
            draw: Draw::Replay {
                seed: self.recipe.seed,
                event: self.event.id.clone(),
                repeat,
                side: if arm.is_control() {
                    Side::Control
                } else {
                    Side::Variant
                },
                day,
            },
            label: self.label(Some(arm), repeat, purpose),
            outlook: Outlook::default(),
        }
    }

    /// A call that is written as text is no fault if the log has one too, since the application
    /// then parses it.
    fn server_fault(
        &self,
        request: &Request,
        reply: &Reply,
        cut: Option<&Cut>,
    ) -> Option<&'static str> {
        let is_call = |text: &str| server_faults::is_call_as_text(request, text);
        if server_faults::is_prompt_cut(request, reply) {
            Some(PROMPT_CUT)
        } else if cut == Some(&Cut::Unchosen) {
            Some(UNCHOSEN_CAP)
        } else if reply.stop == Stop::End
            && reply.message.content.is_empty()
            && reply.usage.is_some_and(|it| it.output == 0)
        {
            Some(NOTHING_WRITTEN)
        } else {
            let is_text = reply.stop == Stop::End && !request.forbid_tool_calls;
            (is_text && is_call(&reply.message.text()) && !is_call(&self.event.statement()))
                .then_some(CALL_AS_TEXT)
        }
    }

    /// Replays one trial. With a `day`, the answers are drawn again to match others from that day.
    pub async fn play(
        &self,
        arm: &Arm,
        setup: &Setup,
        repeat: u32,
        day: Option<i64>,
    ) -> Result<ReplayResult, Stopped> {
        let scenario = &setup.scenario;
        let mut cap = scenario.cap;
        let logged_calls = scenario.steps.iter().flat_map(Message::tool_calls).count();
        let logged_rounds = scenario
            .steps
            .iter()
            .filter(|message| message.role == Role::Assistant)
            .count();
        let request = self.first_request(setup);
        let trailing = scenario.padded.as_ref().and_then(|it| it.trailing.clone());
        let mut played = ReplayResult::new(trailing.is_some());
        let mut replay = Replay::new(request, self.recipe.replay.max_steps, trailing);
        let mut tape = scenario.tape.clone();
        let mut closing = Closing::new(self, setup);
        let mut outlook = Outlook::default();
        loop {
            match replay.next() {
                Next::Ask(request, step) => {
                    outlook.expects_more = (step as usize) < logged_rounds;
                    let ask = ModelCall {
                        outlook,
                        ..self.ask(arm, setup, request, Purpose::Replay { step }, (repeat, day))
                    };
                    let mut answer = match self.caller.call(ask).await {
                        Ok(answer) => answer,
                        Err(error) => return played.ended_by(error),
                    };
                    let cut = server_faults::cut(&setup.model, &request.params, &answer.reply);
                    if let Some(Cut::Under(limit)) = cut {
                        replay.allow(limit);
                        continue;
                    }
                    if answer.is_prompt_cached {
                        outlook.cached_chars =
                            message_chars(&request.messages) + tool_chars(&request.tools);
                    }
                    played.count_reply(&setup.model, &answer);
                    if let Some(fault) = self.server_fault(request, &answer.reply, cut.as_ref()) {
                        return played.ended_by(CallError::Failed(fault.into()));
                    }
                    if cut.is_some() {
                        answer.reply.stop = Stop::CutOff;
                    }
                    let reply = answer.reply;
                    if !matches!(reply.stop, Stop::Refusal | Stop::CutOff) {
                        let calls = reply.message.tool_calls().filter(|it| closing.counts(it));
                        played.made.extend(calls.cloned());
                    }
                    if let Some(calls) =
                        closing.take_reply(&reply, step, &tape, played.fetched.len())
                    {
                        played.answer_steps = closing.answer_steps();
                        replay.end_in_calls(calls);
                        continue;
                    }
                    if closing.has_acted() {
                        replay.forgo_padding();
                    }
                    replay.take_reply(reply);
                }
                Next::Tool(call) => {
                    let known = played.fetched.len();
                    let result = if let Some(result) = closing.result(call, &mut tape) {
                        result
                    } else if let Some(refusal) = cap.refuse(call) {
                        refusal
                    } else if let Some(service) = self.live_service(setup, &call.name) {
                        let label = self.label(Some(arm), repeat, Purpose::Live);
                        let cuts = scenario.cuts.as_ref();
                        let live =
                            self.answer_live(service, cuts, call, label, &mut tape, &mut played);
                        // This is boxed so that a trial with no live tool does not carry its size.
                        match Box::pin(live).await {
                            Ok(result) => result,
                            Err(error) => return played.ended_by(error),
                        }
                    } else {
                        let answer = tape.answer(call);
                        if matches!(answer.source, Source::Miss) {
                            played.missed.push(call.name.clone());
                        }
                        played.count_result(answer.source, &answer.result.text);
                        answer.result
                    };
                    if replay.has_padded() && played.has_news_since(known) {
                        played.trailing = Some(Trailing::Overtaken);
                    }
                    replay.take_result(result);
                    if cap.is_reached() {
                        replay.demand_answer();
                    }
                    if cap.is_reached() || played.fetched.len() >= logged_calls {
                        replay.pad_results();
                    }
                }
                Next::End(outcome, answer) => {
                    if replay.has_padded() && played.trailing == Some(Trailing::Unsent) {
                        played.trailing = Some(Trailing::Last);
                    }
                    played.tape.past_cap = cap.refused();
                    played.tape.reached_cap = cap.is_reached();
                    return Ok(ReplayResult {
                        outcome,
                        answer: Some(answer),
                        ..played
                    });
                }
            }
        }
    }
}

impl ReplayResult {
    pub fn new(has_trailing: bool) -> Self {
        Self {
            outcome: Outcome::Answered,
            answer: None,
            served_model: None,
            time: None,
            calls: Vec::new(),
            answer_steps: Vec::new(),
            made: Vec::new(),
            fetched: Vec::new(),
            missed: Vec::new(),
            live: Vec::new(),
            outdated: Vec::new(),
            uncut: Vec::new(),
            trailing: has_trailing.then_some(Trailing::Unsent),
            usage: TrialUsage::default(),
            tape: TapeCounts::default(),
        }
    }

    /// A replay that has no answer, for this reason.
    pub fn failed(reason: &str) -> Self {
        Self {
            outcome: Outcome::Failed(reason.to_owned()),
            ..Self::new(false)
        }
    }

    fn ended_by(self, error: CallError) -> Result<Self, Stopped> {
        match error {
            CallError::Failed(reason) => Ok(Self {
                outcome: Outcome::Failed(reason.into()),
                ..self
            }),
            CallError::Stopped => Err(Stopped),
        }
    }

    /// Whether no live call replaced this logged result.
    pub fn is_current(&self, logged: &Text) -> bool {
        !(self.outdated.iter()).any(|it| it.as_ptr() == logged.as_ptr())
    }

    /// Whether it has fetched anything that is not among its first `known` results.
    fn has_news_since(&self, known: usize) -> bool {
        let (earlier, later) = self.fetched.split_at(known);
        later.iter().any(|text| !earlier.contains(text))
    }

    /// Why it has no answer.
    pub fn failure(&self) -> &str {
        if let Outcome::Failed(reason) = &self.outcome {
            reason
        } else {
            "no answer"
        }
    }

    /// Adds a reply's usage. A total is unknown as soon as one of its parts is.
    fn count_reply(
        &mut self,
        model: &Model,
        Answer {
            key,
            reply,
            latency_ms,
            time,
            ..
        }: &Answer,
    ) {
        let total = &mut self.usage;
        let is_first = total.calls == 0;
        let add_tokens = |sum: Option<u64>, part| {
            if is_first {
                part
            } else {
                sum.zip(part).map(|(a, b)| a.saturating_add(b))
            }
        };
        let add = |sum: Option<f64>, part| {
            if is_first {
                part
            } else {
                sum.zip(part).map(|(a, b)| a + b)
            }
        };
        let input = reply.usage.map(|usage| usage.total_input());
        *total = TrialUsage {
            calls: total.calls + 1,
            input_tokens: add_tokens(total.input_tokens, input),
            first_input_tokens: if is_first {
                input
            } else {
                total.first_input_tokens
            },
            context_tokens: input,
            output_tokens: add_tokens(total.output_tokens, reply.usage.map(|usage| usage.output)),
            latency_ms: add(total.latency_ms, *latency_ms),
            cost_usd: add(
                total.cost_usd,
                model
                    .price
                    .as_ref()
                    .zip(reply.usage)
                    .map(|(price, usage)| price.cost(&usage)),
            ),
        };
        self.time.get_or_insert(*time);
        self.served_model.clone_from(&reply.model);
        self.calls.push(key.to_string());
    }

    fn count_result(&mut self, source: Source, text: &Text) {
        match source {
            Source::Exact => self.tape.exact += 1,
            Source::Approximate => self.tape.approximate += 1,
            Source::Miss => self.tape.miss += 1,
            Source::Decoy => self.tape.decoy += 1,
        }
        if matches!(source, Source::Exact | Source::Approximate) {
            self.fetched.push(text.clone());
        }
    }
}
