//! Sends one call within a budget.

use bytes::Bytes;
use reenact_cache::Key;
use reenact_events::seeded;
use reenact_providers::{Answered, Call, Cause, Failure, Halt};
use reenact_wire::{Hints, output_cap, write_request};
use tokio::sync::SemaphorePermit;

use super::{
    Ask, Budget, Money, Refusal,
    bound::{why_unbounded, worst_case},
    budget::Reservation,
    connect::Line,
};

/// A call, with its body as it is to be sent.
pub struct Purchase<'a> {
    pub ask: &'a Ask<'a>,
    pub key: Key,
    pub body: Bytes,
    pub hints: Hints,
    /// A call that an earlier run gave up on is no sign of an outage if it fails again.
    pub has_failed_before: bool,
}

/// A reply that is yet to be kept, and only then settled.
pub struct Bought<'l> {
    pub answered: Answered,
    pub reservation: Reservation,
    _place: Option<SemaphorePermit<'l>>,
}

/// Why a call has no reply. Its reservations are settled.
pub enum Unbought {
    Refused(Refusal),
    Failed(Failure),
}

impl<'a> Purchase<'a> {
    pub fn new(ask: &'a Ask<'a>, key: Key, hints: Hints) -> Self {
        Self {
            body: write_request(ask.request, &ask.model.dialect, hints).into(),
            has_failed_before: false,
            ask,
            key,
            hints,
        }
    }

    pub async fn make<'l>(
        &self,
        line: &'l Line,
        budget: &Budget,
        halt: &Halt,
    ) -> Result<Bought<'l>, Unbought> {
        let (ask, is_capped) = (self.ask, budget.is_capped());
        let cap = output_cap(&ask.request.params, &ask.model.dialect).unwrap_or_default();
        let (model, request) = (ask.model, ask.request);
        if let Some(why) =
            why_unbounded(model, &request.params, &[&request.messages]).filter(|_| is_capped)
        {
            return Err(Unbought::Refused(Refusal::Spent(why)));
        }
        let worst = worst_case(model, request, self.body.len(), self.hints.cap);
        let mut call = Call {
            tokens: (self.body.len() as u64 / 4).saturating_add(cap),
            body: self.body.clone(),
            stream: self.hints.stream,
            outage: line.outage(&model.name),
            event: (!self.has_failed_before).then(|| seeded(0, &[&ask.label.event])),
            request_id: self.key.to_string(),
            // Under a cap, each attempt that may be billed needs a reservation of its own.
            may_lose: if is_capped { 1 } else { u32::MAX },
        };
        let place = line.reservations.acquire().await.ok();
        let mut retries_left = ask.model.provider.patience.retries;
        loop {
            let reservation = (budget.reserve(worst, halt).await).map_err(Unbought::Refused)?;
            match line.client.send(call.clone(), halt).await {
                Ok(answered) => {
                    return Ok(Bought {
                        answered,
                        reservation,
                        _place: place,
                    });
                }
                Err(failure) => {
                    budget.settle(reservation, Money::default(), failure.lost_attempts);
                    if failure.cause != Cause::Lost || retries_left == 0 {
                        return Err(Unbought::Failed(failure));
                    }
                    retries_left -= 1;
                    call.event = None;
                }
            }
        }
    }
}
