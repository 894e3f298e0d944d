//! The calls of one shadowed turn: reserved, sent, and kept before their slot is freed.

use std::{io, path::Path, sync::Mutex};

use futures_util::future::BoxFuture;
use reenact_providers::{Answered, Cause, Failure, Halt};
use reenact_wire::{Message, PromptCache};

use crate::call::{
    Answer, Ask, Budget, CallError, Hinter, Money, Purchase, Refusal, Relay, Unbought,
    connect::Line, locked, stored_unconfirmed,
};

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
pub(super) struct Way {
    pub budget: Budget,
    pub hinter: Hinter,
    pub halt: Halt,
}

pub(super) type Keeper<'a> = &'a (dyn Fn(PaidReply) -> io::Result<()> + Sync);

pub(super) struct TurnRelay<'a> {
    pub way: &'a Way,
    pub line: &'a Line,
    pub keep: Keeper<'a>,
    pub seen: Mutex<Seen>,
}

/// What a turn's calls have come to.
#[derive(Default)]
pub(super) struct Seen {
    pub replies: u32,
    pub cost: Money,
    pub has_unpriced: bool,
    /// The last request's messages, and its reply.
    pub last: Option<(Vec<Message>, Message)>,
    pub setback: Option<Setback>,
}

impl Relay for TurnRelay<'_> {
    fn call<'a>(&'a self, ask: Ask<'a>) -> BoxFuture<'a, Result<Answer, CallError>> {
        Box::pin(async move {
            self.buy(&ask).await.map_err(|setback| {
                locked(&self.seen).setback = Some(setback);
                CallError::Stopped
            })
        })
    }
}

impl TurnRelay<'_> {
    async fn buy(&self, ask: &Ask<'_>) -> Result<Answer, Setback> {
        let Way {
            budget,
            hinter,
            halt,
        } = self.way;
        let (_, key) = ask.keyed(None);
        let hints = hinter.hints(ask.model, ask.request, ask.outlook, budget);
        let purchase = Purchase::new(ask, key, hints);
        let bought = purchase.make(self.line, budget, halt).await?;
        let Answered {
            body,
            reply,
            latency,
            lost_attempts,
            slot,
        } = bought.answered;
        let priced = ask.model.price.as_ref().zip(reply.usage.as_ref());
        let cost_usd = priced.map(|(price, usage)| price.cost(usage));
        let body = &body;
        let kept = (self.keep)(PaidReply { body, cost_usd });
        let cost = cost_usd.map(Money::from_usd);
        // A restart adds up the replies that were kept, so any other stays charged at its worst.
        let confirmed = cost.filter(|_| kept.is_ok());
        let unconfirmed = lost_attempts + u32::from(confirmed.is_none());
        budget.settle(
            bought.reservation,
            confirmed.unwrap_or_default(),
            unconfirmed,
        );
        drop(slot);

        let mut seen = locked(&self.seen);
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

impl From<Unbought> for Setback {
    fn from(unbought: Unbought) -> Self {
        match unbought {
            Unbought::Refused(Refusal::Spent(words)) => Self::Budget(words),
            Unbought::Refused(Refusal::CannotRecord(error)) => Self::Disk(error),
            Unbought::Refused(Refusal::Halted) => Self::Halted,
            Unbought::Failed(failure) if failure.cause == Cause::Halted => Self::Halted,
            Unbought::Failed(failure) => Self::Call(failure),
        }
    }
}
