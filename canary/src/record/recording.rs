//! Follows one call, and updates its turn when it ends.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use hyper::HeaderMap;
use hyper::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use reenact_wire::{ReplyError, Stop};

use super::incoming::{Call, IncomingCall};
use super::outline::Outline;
use super::reply::{ParsedReply, ReplyReader};
use super::shared::Shared;
use super::text::{Chain, Exchange, Kept, RequestBody, Transcript};
use super::turn::{OpenTurn, RetryCause, Totals};
use super::waiting::WaitingId;
use crate::apis;
use crate::counters::Dropped;
use crate::folder::rows::{Outcome, Served};
use crate::id::EventId;

/// How long a turn waits for its tools' results.
const TOOL_WAIT: Duration = Duration::from_secs(600);
/// How long a failed call waits for its retry. The official SDKs pause for a minute at most.
const RETRY_WAIT: Duration = Duration::from_secs(90);

/// How a reply's body ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// The body ended normally.
    Complete,
    /// It broke off, or never began.
    Broken,
    Left,
    /// The client left after a long silence.
    GaveUp,
}

/// What was wrong with a reply's content, even if its HTTP status was fine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Error,
    /// It stopped half way, or was not a reply in its API's format.
    Broken,
}

/// The recorder's view of one call. Dropping it means that the client has left.
pub struct CallRecording {
    shared: Arc<Shared>,
    /// The turn as it was before this call.
    turn: OpenTurn,
    call: Call,
    asked_model: Option<String>,
    to_candidate: Option<(String, Kept<Arc<RequestBody>>)>,
    status: Option<u16>,
    state: State,
    /// Set if the model stopped before its stream ended. If it called tools, the turn is waiting
    /// already.
    early: Option<EarlyStop>,
}

enum State {
    /// No reply has begun, or one with an error status.
    Unanswered,
    Reading(Box<ReplyReader>),
    /// The reply goes on, but is no longer followed.
    NotReading,
    Settled(Option<Fault>),
}

enum EarlyStop {
    Answer,
    Waiting(WaitingId),
}

impl CallRecording {
    pub fn new(shared: Arc<Shared>, turn: OpenTurn, incoming: IncomingCall) -> Self {
        Self {
            shared,
            turn,
            call: incoming.call,
            asked_model: incoming.outline.model,
            to_candidate: None,
            status: None,
            state: State::Unanswered,
            early: None,
        }
    }

    pub fn id(&self) -> EventId {
        self.turn.id
    }

    /// Whether the incumbent has replaced the candidate in this turn, and so must finish it.
    pub fn was_substituted(&self) -> bool {
        self.turn.served == Served::Substituted
    }

    /// Notes that the call went to `model`, with `body` if more than the name was changed.
    pub fn sent_to_candidate(&mut self, model: &str, body: Option<&Bytes>) {
        let sent = self.call.sent.clone().and_then(|sent| match body {
            Some(body) => {
                // A change of system prompt may add or remove the instructions.
                let (api, shared) = (self.call.api, &self.shared);
                let has_instructions = apis::stores_responses(api)
                    && Outline::of(api, body, &shared.digester, &shared.prompts)
                        .is_some_and(|outline| outline.has_instructions);
                RequestBody::hold(body, has_instructions, &self.shared.memory)
            }
            None => Ok(sent),
        });
        self.to_candidate = Some((model.into(), sent));
    }

    /// Why the candidate's last try at this same call went unanswered, if it did.
    pub fn retry_cause(&self) -> Option<RetryCause> {
        self.turn.retry_cause
    }

    /// Notes that the call goes to the incumbent as it was asked, after the candidate's `status`.
    pub fn substitute(&mut self, status: Option<u16>) {
        self.to_candidate = None;
        (self.turn.served, self.turn.candidate_status) = (Served::Substituted, status);
    }

    /// Undoes `substitute`, since the incumbent has failed in the same way as the candidate.
    pub fn excuse_candidate(&mut self) {
        (self.turn.served, self.turn.candidate_status) = (Served::AsAssigned, None);
    }

    /// Takes the head of the reply that the client gets.
    pub fn head(&mut self, status: u16, headers: &HeaderMap) {
        self.status = Some(status);
        if !(200..300).contains(&status) {
            return;
        }
        let is_compressed =
            (headers.get(CONTENT_ENCODING)).is_some_and(|encoding| encoding != "identity");
        if is_compressed || self.call.is_deferred {
            self.shared.counters.count_drop(Dropped::NotReplayable);
            self.state = State::NotReading;
        } else {
            let length =
                (headers.get(CONTENT_LENGTH)).and_then(|length| length.to_str().ok()?.parse().ok());
            let (lease, most) = (
                self.shared.memory.empty_lease(),
                self.shared.limits.reply_bytes,
            );
            let reader = ReplyReader::new(self.call.api, length, lease, most);
            self.state = State::Reading(Box::new(reader));
        }
    }

    /// Takes a chunk before the client does, so that the turn is waiting when its next call comes.
    pub fn feed(&mut self, chunk: &[u8]) {
        let State::Reading(reader) = &mut self.state else {
            return;
        };
        if let Err(reason) = reader.feed(chunk) {
            self.shared.counters.count_drop(reason);
            self.state = State::NotReading;
        } else if reader.is_over() {
            self.settle(End::Complete);
        } else if self.early.is_none()
            && let Some(parsed) = reader.early()
        {
            let waiting_id = self
                .expects_next_call(&parsed)
                .then(|| self.answered(&parsed))
                .flatten();
            self.early = Some(waiting_id.map_or(EarlyStop::Answer, EarlyStop::Waiting));
        }
    }

    /// Whether the client has been given all that the model had to say.
    pub fn is_complete(&self) -> bool {
        matches!(self.state, State::Settled(_)) || self.early.is_some()
    }

    /// Ends the call, before the client can see its end.
    pub fn end(mut self, how: End) -> Option<Fault> {
        self.settle(how)
    }

    fn settle(&mut self, how: End) -> Option<Fault> {
        let state = std::mem::replace(&mut self.state, State::Settled(None));
        let fault = self.conclude(state, how);
        self.state = State::Settled(fault);
        fault
    }

    fn conclude(&mut self, state: State, how: End) -> Option<Fault> {
        let has_left = matches!(how, End::Left | End::GaveUp);
        let had_stopped = self.early.is_some();
        if let Some(EarlyStop::Waiting(waiting_id)) = self.early.take()
            && self.shared.waiting.lock().withdraw(waiting_id).is_none()
        {
            // Its next call has come already.
            return None;
        }
        let (error, broken) = (Some(Fault::Error), Some(Fault::Broken));
        let (outcome, fault) = match state {
            State::Settled(fault) => return fault,
            _ if how == End::Broken => (Outcome::Broken, broken),
            State::Unanswered if self.status.is_some() => (Outcome::Error, None),
            State::Unanswered | State::NotReading if has_left => (Outcome::Abandoned, None),
            State::Unanswered => (Outcome::Broken, broken),
            State::NotReading => (Outcome::Unreadable, None),
            State::Reading(reader) => {
                let is_cut_short = reader.is_cut_short();
                match reader.finish() {
                    Ok(parsed) => {
                        self.answered(&parsed);
                        return None;
                    }
                    Err(ReplyError::Api(_)) => (Outcome::Error, error),
                    Err(_) if has_left && !had_stopped => (Outcome::Abandoned, None),
                    Err(_) if is_cut_short => (Outcome::Broken, broken),
                    Err(_) => {
                        self.shared.counters.count_drop(Dropped::NotReplayable);
                        (Outcome::Unreadable, broken)
                    }
                }
            }
        };
        self.failed(outcome, fault.is_some() || how == End::GaveUp);
        fault
    }

    fn expects_next_call(&self, parsed: &ParsedReply) -> bool {
        parsed.reply.stop == Stop::Paused
            || self.call.answer_tool.is_none() && !parsed.call_ids().is_empty()
    }

    fn model(&self) -> Option<&String> {
        let candidate = self.to_candidate.as_ref().map(|(model, _)| model);
        candidate.or(self.asked_model.as_ref())
    }

    fn failed(&self, outcome: Outcome, is_faulty: bool) {
        let retry_cause = match (is_faulty, self.status) {
            (true, _) => Some(RetryCause::Failed),
            (false, None) => Some(RetryCause::Left),
            // Users stop a reply and ask again with either model, so this is not a failure.
            (false, Some(_)) => None,
        };
        let turn = OpenTurn {
            retry_cause: retry_cause.filter(|_| self.to_candidate.is_some()),
            outcome,
            status: self.status,
            model: self.model().cloned(),
            ..self.turn.clone()
        };
        let may_come_again = match (outcome, self.status) {
            (Outcome::Unreadable, _) => is_faulty,
            // In a loop, an application may mend a refused call and go on.
            (Outcome::Error, Some(300..=407 | 410..=428 | 430..=499)) => turn.calls > 0,
            _ => true,
        };
        match self.call.turn_keys.first().filter(|_| may_come_again) {
            Some(&turn_key) => {
                self.shared.wait(turn_key, turn, RETRY_WAIT);
            }
            None => self.shared.finish(turn),
        }
    }

    /// Returns the turn's id among those waiting, if it expects another call.
    fn answered(&self, parsed: &ParsedReply) -> Option<WaitingId> {
        let (shared, call) = (&self.shared, &self.call);
        let sent = self
            .to_candidate
            .as_ref()
            .map_or(&call.sent, |candidate| &candidate.1);
        let exchange = (sent.clone()).and_then(|sent| Exchange::new(sent, parsed, &shared.memory));
        if let Some(response) = parsed.response.as_ref().filter(|_| call.is_stored) {
            let chain =
                (exchange.clone().ok()).map(|exchange| Chain::new(call.history.clone(), exchange));
            let (response, previous) = (shared.digester.of([response]), call.previous_response);
            (shared.chains.lock()).remember(response, call.identity, previous, chain);
        }
        let turn = self.turn_after(parsed, exchange);
        let turn_key = || {
            let calls = parsed.calls(&shared.digester);
            (call.identity).after(&parsed.call_ids(), &calls, &shared.digester)
        };
        if self.expects_next_call(parsed) {
            return Some(shared.wait(turn_key(), turn, TOOL_WAIT));
        }
        if let Some(tool) = call.answer_tool {
            let turn_key = turn_key();
            shared.forced.lock().wrote(turn_key, tool);
        }
        shared.finish(turn);
        None
    }

    fn turn_after(&self, parsed: &ParsedReply, exchange: Kept<Arc<Exchange>>) -> OpenTurn {
        let (mut turn, reply) = (self.turn.clone(), &parsed.reply);
        if self.call.adds_user_text {
            (turn.since_question, turn.text) = (Totals::Empty, None);
        }
        let now = Instant::now();
        turn.whole.add(reply, self.call.arrived, now);
        turn.since_question.add(reply, self.call.arrived, now);
        let model = self.model().cloned();
        turn.is_mixed |= turn.calls > 0 && turn.answered_by != model;
        (turn.model, turn.answered_by) = (model.clone(), model);
        turn.served_model.clone_from(&reply.model);
        (turn.status, turn.retry_cause) = (self.status, None);
        turn.calls = turn.calls.saturating_add(1);
        let tool_calls = parsed.call_ids().len();
        turn.tool_calls =
            (turn.tool_calls).and_then(|count| count.checked_add(tool_calls.try_into().ok()?));
        turn.outcome = match (tool_calls, reply.stop) {
            (1.., _) => Outcome::EndedInCall,
            (0, Stop::Paused) => Outcome::Abandoned,
            (0, _) => Outcome::Answered,
        };
        let first = (turn.text.take()).map(|text| text.map(|transcript| transcript.first));
        turn.text = Some(exchange.and_then(|last| {
            Ok(Transcript {
                first: first.unwrap_or_else(|| Ok(last.sent.clone()))?,
                history: self.call.history.clone(),
                last,
            })
        }));
        turn
    }
}

impl Drop for CallRecording {
    fn drop(&mut self) {
        self.settle(End::Left);
    }
}
