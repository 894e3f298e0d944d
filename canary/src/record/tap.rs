//! Watches one call, and moves its turn on when it ends.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hyper::HeaderMap;
use hyper::header::CONTENT_LENGTH;
use reenact_wire::{ReplyError, Stop};

use super::Shared;
use super::listener::{Heard, Listener};
use super::open::{OpenTurn, Tally};
use super::seen::Call;
use super::text::{Exchange, Kept, Sent, Transcript};
use super::waiting::Ticket;
use crate::counters::Dropped;
use crate::folder::{Outcome, Served};
use crate::id::EventId;

/// How long a turn waits for its tools' results.
const TOOL_WAIT: Duration = Duration::from_secs(600);
/// How long a failed call waits for its retry. The official SDKs pause for a minute at most.
const RETRY_WAIT: Duration = Duration::from_secs(90);

/// How a reply's body ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// As HTTP says it should.
    Complete,
    /// It broke off, or never began.
    Broken,
}

/// The recorder's view of one call. Dropping it means that the client has left.
pub struct Tap {
    shared: Arc<Shared>,
    /// The turn as it was before this call.
    turn: OpenTurn,
    call: Call,
    asked_model: Option<String>,
    to_candidate: Option<(String, Kept<Arc<Sent>>)>,
    status: Option<u16>,
    state: State,
    /// Where the turn waits already, if the model called tools before its stream was over.
    early: Option<Early>,
}

enum State {
    /// No reply has begun, or one with an error status.
    Unanswered,
    Listening(Box<Listener>),
    /// The reply goes on, but is no longer followed.
    Deaf,
    Settled,
}

enum Early {
    Answer,
    Waiting(Ticket),
}

impl Tap {
    pub(super) fn new(
        shared: Arc<Shared>,
        turn: OpenTurn,
        call: Call,
        asked_model: Option<String>,
    ) -> Self {
        Self {
            shared,
            turn,
            call,
            asked_model,
            to_candidate: None,
            status: None,
            state: State::Unanswered,
            early: None,
        }
    }

    /// The turn's id, which holds its arm.
    pub fn id(&self) -> EventId {
        self.turn.id
    }

    /// Whether the incumbent has served this turn in the candidate's place, and so must go on.
    pub fn was_substituted(&self) -> bool {
        self.turn.served == Served::IncumbentInstead
    }

    /// Notes that the call went to `model`, with `body` if more than the name was changed.
    pub fn sent_to_candidate(&mut self, model: &str, body: Option<&[u8]>) {
        let sent = self.call.sent.clone().and_then(|sent| match body {
            Some(body) => Sent::copy(body, sent.has_instructions, &self.shared.room),
            None => Ok(sent),
        });
        self.to_candidate = Some((model.into(), sent));
    }

    /// Notes that the incumbent answers the call as it was asked, in the candidate's place.
    pub fn substitute(&mut self) {
        self.to_candidate = None;
        self.turn.served = Served::IncumbentInstead;
    }

    /// Takes the head of the reply that the client gets.
    pub fn head(&mut self, status: u16, headers: &HeaderMap) {
        self.status = Some(status);
        if (200..300).contains(&status) {
            let length =
                (headers.get(CONTENT_LENGTH)).and_then(|it| it.to_str().ok()?.parse().ok());
            let (lease, most) = (
                self.shared.room.empty_lease(),
                self.shared.limits.reply_bytes,
            );
            let listener = Listener::new(self.call.api, length, lease, most);
            self.state = State::Listening(Box::new(listener));
        }
    }

    /// Takes a chunk before the client does, so that the turn is waiting when its next call comes.
    pub fn feed(&mut self, chunk: &[u8]) {
        let State::Listening(listener) = &mut self.state else {
            return;
        };
        if let Err(reason) = listener.feed(chunk) {
            self.shared.counters.count_drop(reason);
            self.state = State::Deaf;
        } else if listener.is_over() {
            self.settle(Some(End::Complete));
        } else if self.early.is_none()
            && let Some(heard) = listener.early()
        {
            let ticket = heard.goes_on().then(|| self.answered(&heard)).flatten();
            self.early = Some(ticket.map_or(Early::Answer, Early::Waiting));
        }
    }

    /// Whether the client has been given all that the model had to say.
    pub fn is_complete(&self) -> bool {
        matches!(self.state, State::Settled) || self.early.is_some()
    }

    /// Ends the call, before the client can see its end.
    pub fn end(mut self, how: End) {
        self.settle(Some(how));
    }

    /// `how` is `None` if the client left.
    fn settle(&mut self, how: Option<End>) {
        let state = std::mem::replace(&mut self.state, State::Settled);
        let had_stopped = self.early.is_some();
        if let Some(Early::Waiting(ticket)) = self.early.take()
            && self.shared.waiting().withdraw(ticket).is_none()
        {
            // Its next call has come already.
            return;
        }
        let outcome = match (state, how) {
            (State::Settled, _) => return,
            (_, Some(End::Broken)) => Outcome::Broken,
            (State::Unanswered, _) if self.status.is_some() => Outcome::Error,
            (State::Unanswered | State::Deaf, None) => Outcome::Abandoned,
            (State::Unanswered, Some(End::Complete)) => Outcome::Broken,
            (State::Deaf, Some(End::Complete)) => Outcome::Unreadable,
            (State::Listening(listener), _) => {
                let is_cut_short = listener.is_cut_short();
                match listener.finish() {
                    Ok(heard) => {
                        self.answered(&heard);
                        return;
                    }
                    Err(ReplyError::Api(_)) => Outcome::Error,
                    Err(_) if how.is_none() && !had_stopped => Outcome::Abandoned,
                    Err(_) if is_cut_short => Outcome::Broken,
                    Err(_) => {
                        self.shared.counters.count_drop(Dropped::NotReplayable);
                        Outcome::Unreadable
                    }
                }
            }
        };
        self.failed(outcome);
    }

    fn model(&self) -> Option<&String> {
        let candidate = self.to_candidate.as_ref().map(|(model, _)| model);
        candidate.or(self.asked_model.as_ref())
    }

    fn failed(&self, outcome: Outcome) {
        let turn = OpenTurn {
            outcome,
            status: self.status,
            model: self.model().cloned(),
            ..self.turn.clone()
        };
        let may_come_again = match (outcome, self.status) {
            (Outcome::Unreadable, _) => false,
            // In a loop, an application may mend a refused call and go on.
            (Outcome::Error, Some(300..=407 | 410..=428 | 430..=499)) => turn.calls > 0,
            _ => true,
        };
        match self.call.cues.first().filter(|_| may_come_again) {
            Some(&cue) => {
                self.shared.wait(cue, turn, RETRY_WAIT);
            }
            None => self.shared.finish(turn),
        }
    }

    /// Gives the turn's place, if it waits for another call.
    fn answered(&self, heard: &Heard) -> Option<Ticket> {
        let (shared, call) = (&self.shared, &self.call);
        let sent = self.to_candidate.as_ref().map_or(&call.sent, |it| &it.1);
        let exchange = (sent.clone()).and_then(|sent| Exchange::new(sent, heard, &shared.room));
        if let Some(response) = heard.response.as_ref().filter(|_| call.is_stored) {
            let (response, text) = (shared.digester.of([response]), exchange.clone().ok());
            (shared.chains()).remember(response, call.identity, call.previous_response, text);
        }
        let turn = self.turn_after(heard, exchange);
        if !heard.goes_on() {
            shared.finish(turn);
            return None;
        }
        let calls = heard.calls(&shared.digester);
        let cue = (call.identity).after(&heard.call_ids(), &calls, &shared.digester);
        Some(shared.wait(cue, turn, TOOL_WAIT))
    }

    fn turn_after(&self, heard: &Heard, exchange: Kept<Arc<Exchange>>) -> OpenTurn {
        let (mut turn, reply) = (self.turn.clone(), &heard.reply);
        if self.call.adds_words {
            (turn.since_question, turn.text) = (Tally::Empty, None);
        }
        let now = Instant::now();
        turn.whole.add(reply, self.call.arrived, now);
        turn.since_question.add(reply, self.call.arrived, now);
        let model = self.model().cloned();
        turn.is_mixed |= turn.calls > 0 && turn.answered_by != model;
        (turn.model, turn.answered_by) = (model.clone(), model);
        turn.served_model.clone_from(&reply.model);
        turn.status = self.status;
        turn.calls = turn.calls.saturating_add(1);
        let tool_calls = heard.call_ids().len();
        turn.tool_calls =
            (turn.tool_calls).and_then(|it| it.checked_add(tool_calls.try_into().ok()?));
        turn.outcome = match (tool_calls, reply.stop) {
            (1.., _) => Outcome::EndedInCall,
            (0, Stop::Paused) => Outcome::Abandoned,
            (0, _) => Outcome::Answered,
        };
        let first = (turn.text.take()).map(|text| text.map(|it| it.first));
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

impl Drop for Tap {
    fn drop(&mut self) {
        self.settle(None);
    }
}
