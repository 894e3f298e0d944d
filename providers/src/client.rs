//! Sends a call until it is answered or given up.

use std::sync::Arc;
use std::time::Duration;

use reenact_wire::Reply;
use tokio::time::{Instant, sleep};

use crate::classify::is_transient;
use crate::http::{Delivery, FailedTry, Http};
use crate::retry::Retries;
use crate::{Call, Cause, Endpoint, Failure, Gate, Halt, RetryPolicy, Scope, SetupError, Slot};

/// A call's reply.
#[derive(Debug)]
pub struct Answered {
    /// The reply's JSON in its unstreamed form, without the key.
    pub body: String,
    /// What `body` says.
    pub reply: Reply,
    /// The time that the successful attempt took.
    pub latency: Duration,
    /// The earlier attempts that the provider may have billed.
    pub lost_attempts: u32,
    /// Hold this until the reply is saved, so that a crash loses no more than the calls in flight.
    pub slot: Slot,
}

/// Calls one endpoint.
pub struct Client {
    http: Http,
    gate: Arc<Gate>,
    retries: u32,
}

impl Client {
    /// Checks the endpoint. Nothing is sent yet.
    pub fn new(
        endpoint: Endpoint,
        gate: Arc<Gate>,
        policy: RetryPolicy,
    ) -> Result<Self, SetupError> {
        Ok(Self {
            http: Http::new(&endpoint, policy.timeout)?,
            gate,
            retries: policy.retries,
        })
    }

    /// Waits until the gate admits the call, sends it, and retries temporary failures.
    pub async fn send(&self, call: Call, halt: &Halt) -> Result<Answered, Failure> {
        let mut retries = Retries::default();
        // What to report if the call is halted at this point.
        let mut so_far = Failure::from(Cause::Halted);
        let mut event = call.event;
        while let Some(slot) = halt.unless_raised(self.gate.enter(call.tokens)).await {
            let permit = match halt.unless_raised(call.outage.permit(self.retries)).await {
                Some(Some(permit)) => permit,
                Some(None) => {
                    return Err(Failure {
                        cause: Cause::Unavailable,
                        detail: "every call to it fails".to_owned().into(),
                        ..so_far
                    });
                }
                None => break,
            };
            let start = Instant::now();
            let failed_try = match self.http.post(&call).await {
                Ok((body, reply, latency)) => {
                    slot.answered();
                    call.outage.answered();
                    let lost_attempts = so_far.lost_attempts;
                    return Ok(Answered {
                        body,
                        reply,
                        latency,
                        lost_attempts,
                        slot,
                    });
                }
                Err(failed_try) => failed_try,
            };
            if failed_try.cause == Cause::RateLimited {
                slot.throttled(failed_try.hint.acceptable_delay());
            } else if is_transient(failed_try.cause) && failed_try.cause.scope() == Scope::Trial {
                (call.outage).failed(&permit, event.take(), failed_try.hint.acceptable_delay());
            }
            drop((permit, slot));

            let next = self.next_wait(&mut retries, &failed_try, start.elapsed());
            let lost = failed_try.delivery == Delivery::Lost;
            so_far.attempts += u32::from(failed_try.delivery != Delivery::Unsent);
            so_far.lost_attempts += u32::from(lost);
            so_far.detail = failed_try.detail;
            match next {
                Ok(wait) => halt.unless_raised(sleep(wait)).await,
                Err(cause) => return Err(Failure { cause, ..so_far }),
            };
            if lost && so_far.lost_attempts >= call.may_lose && !halt.is_raised() {
                return Err(Failure {
                    cause: Cause::Lost,
                    ..so_far
                });
            }
        }
        Err(so_far)
    }

    fn next_wait(
        &self,
        retries: &mut Retries,
        failed_try: &FailedTry,
        took: Duration,
    ) -> Result<Duration, Cause> {
        let no_contact = failed_try.cause == Cause::Unreachable
            && failed_try.delivery == Delivery::Unsent
            && !self.http.was_reached();
        if no_contact && retries.first_contact_failed(took) {
            return Err(Cause::Unreachable);
        }
        retries.next(
            self.retries,
            failed_try.cause,
            failed_try.hint,
            self.gate.held_since_reply(),
        )
    }
}
