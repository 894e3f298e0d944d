//! Drives a replay to its end. Requests go to the model, and tool calls to the tape or a live tool.

use futures_util::future::BoxFuture;
use reenact_analysis::PROMPT_CUT;
use reenact_cache::{Draw, Side};
use reenact_calls::{CacheOutlook, CallError, ModelCall, next_stage};
use reenact_plan::{Arm, Setup};
use reenact_records::{Outcome, Trailing};
use reenact_runfolder::Purpose;
use reenact_variants::{Mode, Source};
use reenact_wire::{Message, Reply, Request, Role, Stop, message_chars, tool_chars};

use crate::event_run::{EventRun, Stopped};
use crate::final_calls::FinalCalls;
use crate::replay::{Next, Replay};
use crate::replay_result::ReplayResult;
use crate::server_faults::{self, CALL_AS_TEXT, Cut, NOTHING_WRITTEN, UNCHOSEN_CAP};

impl EventRun<'_> {
    pub(crate) fn first_request(&self, setup: &Setup) -> Request {
        let is_frozen = self.plan.replay.tools == Mode::Frozen;
        Request {
            forbid_tool_calls: (is_frozen && !self.event.ends_in_call())
                || setup.scenario.cap.is_reached(),
            ..setup.request()
        }
    }

    pub(crate) fn model_call<'r>(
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
                seed: self.plan.seed,
                event: self.event.id.clone(),
                repeat,
                side: if arm.is_control {
                    Side::Control
                } else {
                    Side::Variant
                },
                day,
            },
            label: self.label(Some(arm), repeat, purpose),
            outlook: CacheOutlook::default(),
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
            && reply.usage.is_some_and(|usage| usage.output == 0)
        {
            Some(NOTHING_WRITTEN)
        } else {
            let is_text = reply.stop == Stop::End && !request.forbid_tool_calls;
            (is_text && is_call(&reply.message.text()) && !is_call(&self.event.statement()))
                .then_some(CALL_AS_TEXT)
        }
    }

    /// Replays one trial. With a `day`, the answers are drawn again to match others from that day.
    pub fn replay<'f>(
        &'f self,
        arm: &'f Arm,
        setup: &'f Setup,
        repeat: u32,
        day: Option<i64>,
    ) -> BoxFuture<'f, Result<ReplayResult, Stopped>> {
        Box::pin(self.replay_loop(arm, setup, repeat, day))
    }

    async fn replay_loop(
        &self,
        arm: &Arm,
        setup: &Setup,
        repeat: u32,
        day: Option<i64>,
    ) -> Result<ReplayResult, Stopped> {
        next_stage().await;
        let scenario = &setup.scenario;
        let mut cap = scenario.cap;
        let logged_calls = scenario.steps.iter().flat_map(Message::tool_calls).count();
        let logged_rounds = scenario
            .steps
            .iter()
            .filter(|message| message.role == Role::Assistant)
            .count();
        let request = self.first_request(setup);
        let trailing = scenario
            .padded
            .as_ref()
            .and_then(|padded| padded.trailing.clone());
        let mut replayed = ReplayResult::new(trailing.is_some());
        let mut replay = Replay::new(request, self.plan.replay.max_steps, trailing);
        let mut tape = scenario.tape.clone();
        let mut final_calls = FinalCalls::new(self, setup);
        let mut outlook = CacheOutlook::default();
        loop {
            match replay.next() {
                Next::Send(request, step) => {
                    outlook.expects_more = (step as usize) < logged_rounds;
                    let call = ModelCall {
                        outlook,
                        ..self.model_call(
                            arm,
                            setup,
                            request,
                            Purpose::Replay { step },
                            (repeat, day),
                        )
                    };
                    let mut answer = match self.replies.call(call).await {
                        Ok(answer) => answer,
                        Err(error) => return end_with(replayed, error),
                    };
                    next_stage().await;
                    let cut = server_faults::cut(&setup.model, &request.params, &answer.reply);
                    if let Some(Cut::Under(limit)) = cut {
                        replay.set_output_cap(limit);
                        continue;
                    }
                    if answer.is_prompt_cached {
                        outlook.cached_chars =
                            message_chars(&request.messages) + tool_chars(&request.tools);
                    }
                    replayed.count_reply(&setup.model, &answer);
                    if let Some(fault) = self.server_fault(request, &answer.reply, cut.as_ref()) {
                        return end_with(replayed, CallError::Failed(fault.into()));
                    }
                    if cut.is_some() {
                        answer.reply.stop = Stop::CutOff;
                    }
                    let reply = answer.reply;
                    if !matches!(reply.stop, Stop::Refusal | Stop::CutOff) {
                        let calls = reply
                            .message
                            .tool_calls()
                            .filter(|call| final_calls.counts(call));
                        replayed.made.extend(calls.cloned());
                    }
                    if let Some(calls) =
                        final_calls.take_reply(&reply, step, &tape, replayed.fetched.len())
                    {
                        replayed.answer_steps = final_calls.answer_steps();
                        replay.end_in_calls(calls);
                        continue;
                    }
                    if final_calls.has_acted() {
                        replay.drop_padding();
                    }
                    replay.take_reply(reply);
                }
                Next::Tool(call) => {
                    let known = replayed.fetched.len();
                    let result = if let Some(result) = final_calls.result(call, &mut tape) {
                        result
                    } else if let Some(refusal) = cap.refuse(call) {
                        refusal
                    } else if let Some(service) = self.live_service(setup, &call.name) {
                        let label = self.label(Some(arm), repeat, Purpose::Live);
                        let cuts = scenario.cuts.as_ref();
                        let live =
                            self.answer_live(service, cuts, call, label, &mut tape, &mut replayed);
                        // This is boxed so that a trial with no live tool does not carry its size.
                        match Box::pin(live).await {
                            Ok(result) => result,
                            Err(error) => return end_with(replayed, error),
                        }
                    } else {
                        let answer = tape.answer(call);
                        if matches!(answer.source, Source::Miss) {
                            replayed.missed.push(call.name.clone());
                        }
                        replayed.count_result(answer.source, &answer.result.text);
                        answer.result
                    };
                    if replay.has_padded() && replayed.has_new_results_since(known) {
                        replayed.trailing = Some(Trailing::Overtaken);
                    }
                    replay.take_result(result);
                    if cap.is_reached() {
                        replay.forbid_tool_calls();
                    }
                    if cap.is_reached() || replayed.fetched.len() >= logged_calls {
                        replay.pad_results();
                    }
                }
                Next::End(outcome, answer) => {
                    if replay.has_padded() && replayed.trailing == Some(Trailing::Unsent) {
                        replayed.trailing = Some(Trailing::Last);
                    }
                    replayed.tape.past_cap = cap.refused();
                    replayed.tape.reached_cap = cap.is_reached();
                    return Ok(ReplayResult {
                        outcome,
                        answer: Some(answer),
                        ..replayed
                    });
                }
            }
        }
    }
}

/// Ends a replay that had a failed call, unless the run is stopping.
fn end_with(replayed: ReplayResult, error: CallError) -> Result<ReplayResult, Stopped> {
    match error {
        CallError::Failed(reason) => Ok(ReplayResult {
            outcome: Outcome::Failed(reason.into()),
            ..replayed
        }),
        CallError::Stopped => Err(Stopped),
    }
}
