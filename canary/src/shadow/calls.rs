//! Sends the calls of one shadowed turn within the budget, and saves each reply.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use reenact_calls::{
    Answer, Budget, CallError, Connection, Hinter, ModelCall, PaidCall, Refusal, ReplySource,
    SendError,
};
use reenact_providers::Halt;
use reenact_runfolder::Money;
use reenact_wire::{Message, PromptCache};

use super::files::Files;
use crate::id::EventId;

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
    /// Why the last call failed, if it did.
    pub error: Option<SendError>,
}

impl ReplySource for TurnCalls<'_> {
    fn call<'a>(&'a self, call: ModelCall<'a>) -> BoxFuture<'a, Result<Answer, CallError>> {
        Box::pin(async move {
            self.send(&call).await.map_err(|error| {
                self.totals.lock().error = Some(error);
                CallError::Stopped
            })
        })
    }
}

impl TurnCalls<'_> {
    async fn send(&self, call: &ModelCall<'_>) -> Result<Answer, SendError> {
        let (context, budget) = (self.context, &self.context.budget);
        let (_, key) = call.keyed(None);
        let hints = (context.hinter).hints(call.model, call.request, call.outlook, budget);
        let paid_call = PaidCall::new(call, key, hints);
        let paid = paid_call
            .make(&context.connection, budget, &context.halt)
            .await?;
        let (answered, cost) = (paid.answered, paid.bill.cost);
        let kept = self
            .files
            .keep_reply(self.id, &answered.body, cost.map(Money::usd));
        paid.bill.settle(budget, kept.is_ok());
        drop(answered.slot);
        let reply = answered.reply;

        let mut totals = self.totals.lock();
        totals.replies += 1;
        totals.cost += cost.unwrap_or_default();
        totals.has_unpriced |= cost.is_none();
        totals.last = Some((call.request.messages.clone(), reply.message.clone()));
        kept.map_err(|cause| SendError::Refused(Refusal::CannotRecord(cause)))?;
        Ok(Answer {
            key,
            reply,
            latency_ms: Some(answered.latency.as_secs_f64() * 1000.0),
            time: jiff::Timestamp::now().as_second(),
            is_prompt_cached: hints.prompt_cache == PromptCache::Conversation,
        })
    }
}
