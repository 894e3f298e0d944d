//! The calls of one shadowed turn: reserved, sent, and kept before their slot is freed.

use std::io;
use std::path::Path;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use reenact_calls::{
    Answer, Budget, CallError, Connection, Hinter, ModelCall, PaidCall, Refusal, ReplySource,
    SendError,
};
use reenact_providers::{Answered, Cause, Failure, Halt};
use reenact_runfolder::{Money, stored_unconfirmed};
use reenact_wire::{Message, PromptCache};

/// A reply that has just been paid for.
#[derive(Clone, Copy, Debug)]
pub struct PaidReply<'a> {
    /// Its JSON, in the candidate's API.
    pub body: &'a str,
    /// Unknown if the server gave no token counts.
    pub cost_usd: Option<f64>,
}

/// What a shadow's folder says may have been billed beyond its replies, calls on the wire included.
pub fn unconfirmed_usd(folder: &Path) -> Option<f64> {
    stored_unconfirmed(folder).ok().map(|it| it.usd())
}

/// What cut a replay short.
#[derive(Debug)]
pub enum Setback {
    /// The budget has no room for the next call, in these words.
    Budget(String),
    /// A reply or a reservation could not be written.
    Disk(io::Error),
    /// The shadow is stopping.
    Halted,
    /// A call got no reply.
    Call(Failure),
}

/// What all turns' calls share.
pub struct Way {
    pub budget: Budget,
    pub hinter: Hinter,
    pub halt: Halt,
}

pub type Keeper<'a> = &'a (dyn Fn(PaidReply) -> io::Result<()> + Sync);

pub struct TurnRelay<'a> {
    pub way: &'a Way,
    pub line: &'a Connection,
    pub keep: Keeper<'a>,
    pub seen: Mutex<Seen>,
}

/// What a turn's calls have come to.
#[derive(Default)]
pub struct Seen {
    pub replies: u32,
    pub cost: Money,
    pub has_unpriced: bool,
    /// The last request's messages, and its reply.
    pub last: Option<(Vec<Message>, Message)>,
    pub setback: Option<Setback>,
}

impl ReplySource for TurnRelay<'_> {
    fn call<'a>(&'a self, ask: ModelCall<'a>) -> BoxFuture<'a, Result<Answer, CallError>> {
        Box::pin(async move {
            self.buy(&ask).await.map_err(|setback| {
                self.seen.lock().setback = Some(setback);
                CallError::Stopped
            })
        })
    }
}

impl TurnRelay<'_> {
    async fn buy(&self, ask: &ModelCall<'_>) -> Result<Answer, Setback> {
        let Way {
            budget,
            hinter,
            halt,
        } = self.way;
        let (_, key) = ask.keyed(None);
        let hints = hinter.hints(ask.model, ask.request, ask.outlook, budget);
        let purchase = PaidCall::new(ask, key, hints);
        let bought = purchase.make(self.line, budget, halt).await?;
        let Answered {
            body,
            reply,
            latency,
            slot,
            ..
        } = bought.answered;
        let cost = bought.bill.cost;
        let kept = (self.keep)(PaidReply {
            body: &body,
            cost_usd: cost.map(Money::usd),
        });
        bought.bill.settle(budget, kept.is_ok());
        drop(slot);

        let mut seen = self.seen.lock();
        seen.replies += 1;
        seen.cost += cost.unwrap_or_default();
        seen.has_unpriced |= cost.is_none();
        seen.last = Some((ask.request.messages.clone(), reply.message.clone()));
        kept.map_err(Setback::Disk)?;
        Ok(Answer {
            key,
            reply,
            latency_ms: Some(latency.as_secs_f64() * 1000.0),
            time: jiff::Timestamp::now().as_second(),
            is_prompt_cached: hints.prompt_cache == PromptCache::Conversation,
        })
    }
}

impl From<SendError> for Setback {
    fn from(unbought: SendError) -> Self {
        match unbought {
            SendError::Refused(Refusal::Spent(words)) => Self::Budget(words),
            SendError::Refused(Refusal::CannotRecord(error)) => Self::Disk(error),
            SendError::Refused(Refusal::Halted) => Self::Halted,
            SendError::Failed(failure) if failure.cause == Cause::Halted => Self::Halted,
            SendError::Failed(failure) => Self::Call(failure),
        }
    }
}
