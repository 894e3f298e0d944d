//! Sends one call within a budget.

use bytes::Bytes;
use reenact_cache::Key;
use reenact_providers::{Answered, Call, Cause, Failure, Halt};
use reenact_wire::output_cap;
use tokio::sync::SemaphorePermit;

use super::{Ask, Budget, Money, Refusal, budget::Reservation, connect::Line, send::worst_case};

/// A call, with its body as it is to be sent.
pub struct Purchase<'a> {
    pub ask: &'a Ask<'a>,
    pub key: Key,
    pub body: Bytes,
    pub stream: bool,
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

impl Purchase<'_> {
    pub async fn make<'l>(
        self,
        line: &'l Line,
        budget: &Budget,
        halt: &Halt,
    ) -> Result<Bought<'l>, Unbought> {
        let (ask, is_capped) = (self.ask, budget.is_capped());
        let cap = output_cap(&ask.request.params, &ask.model.dialect).unwrap_or_default();
        let worst = worst_case(ask, &self.body);
        let call = Call {
            tokens: (self.body.len() as u64 / 4).saturating_add(cap),
            body: self.body,
            stream: self.stream,
            request_id: self.key.to_string(),
            // Under a cap, each attempt that may be billed needs a reservation of its own.
            may_lose: if is_capped { 1 } else { u32::MAX },
        };
        let place = match is_capped {
            true => line.reservations.acquire().await.ok(),
            false => None,
        };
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
                }
            }
        }
    }
}
