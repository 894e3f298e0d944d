//! Sends one call within a budget.

use bytes::Bytes;
use futures_util::future::BoxFuture;
use reenact_cache::Key;
use reenact_events::seeded;
use reenact_plan::why_unbounded;
use reenact_providers::{Answered, Call, Cause, Failure, Halt};
use reenact_runfolder::Money;
use reenact_wire::{Hints, output_cap, write_request};
use tokio::sync::SemaphorePermit;

use crate::bound::worst_case;
use crate::budget::{Budget, Refusal, Reservation};
use crate::call::ModelCall;
use crate::connect::Connection;
use crate::stages::next_stage;

/// A call, with its body as it is to be sent.
pub struct PaidCall<'a> {
    pub call: &'a ModelCall<'a>,
    pub key: Key,
    pub body: Bytes,
    pub hints: Hints,
    /// A call that an earlier run gave up on is no sign of an outage if it fails again.
    pub has_failed_before: bool,
}

/// A reply that must be stored before its bill is settled.
pub struct PaidReply<'l> {
    pub answered: Answered,
    pub bill: Bill<'l>,
}

/// What a call cost, beside what was reserved for it.
pub struct Bill<'l> {
    /// `None` if the price or the usage is unknown.
    pub cost: Option<Money>,
    lost_attempts: u32,
    reservation: Reservation,
    _permit: Option<SemaphorePermit<'l>>,
}

impl Bill<'_> {
    /// A restart counts only stored replies, so a reply that was not stored is charged its worst case.
    pub fn settle(self, budget: &Budget, is_kept: bool) {
        let cost = self.cost.filter(|_| is_kept);
        let unconfirmed = self.lost_attempts + u32::from(cost.is_none());
        budget.settle(self.reservation, cost.unwrap_or_default(), unconfirmed);
    }
}

/// Why a call has no reply. Its reservations are settled.
pub enum SendError {
    Refused(Refusal),
    Failed(Failure),
}

impl<'a> PaidCall<'a> {
    pub fn new(call: &'a ModelCall<'a>, key: Key, hints: Hints) -> Self {
        Self {
            body: write_request(call.request, &call.model.dialect, hints).into(),
            has_failed_before: false,
            call,
            key,
            hints,
        }
    }

    pub fn make<'f, 'l: 'f>(
        &'f self,
        connection: &'l Connection,
        budget: &'f Budget,
        halt: &'f Halt,
    ) -> BoxFuture<'f, Result<PaidReply<'l>, SendError>> {
        Box::pin(async move {
            let (call, is_capped) = (self.call, budget.is_capped());
            let cap = output_cap(&call.request.params, &call.model.dialect).unwrap_or_default();
            let (model, request) = (call.model, call.request);
            if is_capped
                && let Some(why) = why_unbounded(model, &request.params, &[&request.messages])
            {
                return Err(SendError::Refused(Refusal::Spent(why)));
            }
            let worst = worst_case(model, request, self.body.len(), self.hints.cap);
            let mut attempt = Call {
                tokens: (self.body.len() as u64 / 4).saturating_add(cap),
                body: self.body.clone(),
                stream: self.hints.stream,
                outage: connection.outage(&model.name),
                event: (!self.has_failed_before).then(|| seeded(0, &[&call.label.event])),
                request_id: self.key.to_string(),
                // Under a cap, each attempt that may be billed needs a reservation of its own.
                may_lose: if is_capped { 1 } else { u32::MAX },
            };
            let permit = connection.reservations.acquire().await.ok();
            let mut retries_left = call.model.provider.retry_policy.retries;
            loop {
                let reservation =
                    (budget.reserve(worst, halt).await).map_err(SendError::Refused)?;
                next_stage().await;
                match connection.client.send(attempt.clone(), halt).await {
                    Ok(answered) => {
                        let priced = model.price.as_ref().zip(answered.reply.usage);
                        let bill = Bill {
                            cost: priced.map(|(price, usage)| Money::from_usd(price.cost(&usage))),
                            lost_attempts: answered.lost_attempts,
                            reservation,
                            _permit: permit,
                        };
                        return Ok(PaidReply { answered, bill });
                    }
                    Err(failure) => {
                        budget.settle(reservation, Money::default(), failure.lost_attempts);
                        if failure.cause != Cause::Lost || retries_left == 0 {
                            return Err(SendError::Failed(failure));
                        }
                        retries_left -= 1;
                        attempt.event = None;
                    }
                }
            }
        })
    }
}
