//! Sends the calls of one shadowed turn within the budget, and saves each reply.

use std::io;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use reenact_calls::{
    Answer, Budget, CallError, Connection, Hinter, ModelCall, PaidCall, Refusal, ReplySource,
    SendError,
};
use reenact_providers::{Answered, Cause, Failure, Halt};
use reenact_runfolder::Money;
use reenact_wire::{Message, PromptCache};

use super::files::Files;
use crate::id::EventId;

/// What cut a replay short.
#[derive(Debug)]
pub enum Interruption {
    /// The budget cannot cover the next call. The text says why.
    Budget(String),
    /// A reply or a reservation could not be written.
    Disk(io::Error),
    Halted,
    Call(Failure),
}

/// What all turns' calls share.
pub struct CallContext {
    pub connection: Arc<Connection>,
    pub budget: Budget,
    pub hinter: Hinter,
    pub halt: Halt,
}

pub struct TurnCalls<'a> {
    pub context: &'a CallContext,
    pub files: &'a Files,
    pub id: EventId,
    pub totals: Mutex<CallTotals>,
}

/// The totals of a turn's calls so far.
#[derive(Default)]
pub struct CallTotals {
    pub replies: u32,
    pub cost: Money,
    pub has_unpriced: bool,
    /// The last request's messages, and its reply.
    pub last: Option<(Vec<Message>, Message)>,
    pub interruption: Option<Interruption>,
}

impl ReplySource for TurnCalls<'_> {
    fn call<'a>(&'a self, call: ModelCall<'a>) -> BoxFuture<'a, Result<Answer, CallError>> {
        Box::pin(async move {
            self.send(&call).await.map_err(|interruption| {
                self.totals.lock().interruption = Some(interruption);
                CallError::Stopped
            })
        })
    }
}

impl TurnCalls<'_> {
    async fn send(&self, call: &ModelCall<'_>) -> Result<Answer, Interruption> {
        let CallContext {
            connection,
            budget,
            hinter,
            halt,
        } = self.context;
        let (_, key) = call.keyed(None);
        let hints = hinter.hints(call.model, call.request, call.outlook, budget);
        let paid_call = PaidCall::new(call, key, hints);
        let paid = paid_call.make(connection, budget, halt).await?;
        let Answered {
            body,
            reply,
            latency,
            slot,
            ..
        } = paid.answered;
        let cost = paid.bill.cost;
        let kept = self.files.keep_reply(self.id, &body, cost.map(Money::usd));
        paid.bill.settle(budget, kept.is_ok());
        drop(slot);

        let mut totals = self.totals.lock();
        totals.replies += 1;
        totals.cost += cost.unwrap_or_default();
        totals.has_unpriced |= cost.is_none();
        totals.last = Some((call.request.messages.clone(), reply.message.clone()));
        kept.map_err(Interruption::Disk)?;
        Ok(Answer {
            key,
            reply,
            latency_ms: Some(latency.as_secs_f64() * 1000.0),
            time: jiff::Timestamp::now().as_second(),
            is_prompt_cached: hints.prompt_cache == PromptCache::Conversation,
        })
    }
}

impl From<SendError> for Interruption {
    fn from(error: SendError) -> Self {
        match error {
            SendError::Refused(Refusal::Spent(message)) => Self::Budget(message),
            SendError::Refused(Refusal::CannotRecord(error)) => Self::Disk(error),
            SendError::Refused(Refusal::Halted) => Self::Halted,
            SendError::Failed(failure) if failure.cause == Cause::Halted => Self::Halted,
            SendError::Failed(failure) => Self::Call(failure),
        }
    }
}
