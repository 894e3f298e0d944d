//! Sends a call until it is answered or given up.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use reenact_wire::Reply;
use tokio::time::{Instant, sleep};

use crate::classify::is_transient;
use crate::http::{Http, Reach, Setback};
use crate::retry::Retries;
use crate::{
    Cause, Detail, Endpoint, Failure, Gate, Halt, Outage, RetryPolicy, Scope, SetupError, Slot,
};

/// A request that is ready to send.
#[derive(Clone, Debug)]
pub struct Call {
    /// The JSON, in the endpoint's wire format.
    pub body: Bytes,
    /// Whether the body asks for a stream.
    pub stream: bool,
    /// An estimate of its tokens, for the limit per minute.
    pub tokens: u64,
    /// Sent as `x-client-request-id`.
    pub request_id: String,
    /// After this many attempts that may have been billed, the call fails with [`Cause::Lost`]
    /// where it would have retried, so that a budget can reserve for another try. The backoff has
    /// been served by then. 0 acts as 1.
    pub may_lose: u32,
    /// Its model's record of failures, which can end the call with [`Cause::Unavailable`].
    pub outage: Arc<Outage>,
    /// A hash of the event that it is about, unless the call has failed before.
    pub event: Option<u64>,
}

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

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
    }
}

impl Client {
    /// Checks the endpoint. Nothing is sent yet.
    pub fn new(
        endpoint: Endpoint,
        gate: Arc<Gate>,
        patience: RetryPolicy,
    ) -> Result<Self, SetupError> {
        Ok(Self {
            http: Http::new(&endpoint, patience.timeout)?,
            gate,
            retries: patience.retries,
        })
    }

    /// Waits for a turn at the gate, sends the call, and retries what may yet succeed.
    pub async fn send(&self, call: Call, halt: &Halt) -> Result<Answered, Failure> {
        let mut retries = Retries::default();
        // What to report if the call is halted at this point.
        let mut so_far = Failure {
            cause: Cause::Halted,
            detail: Detail::default(),
            attempts: 0,
            lost_attempts: 0,
        };
        let mut event = call.event;
        while let Some(slot) = halt.unless_raised(self.gate.enter(call.tokens)).await {
            let turn = match halt.unless_raised(call.outage.turn(self.retries)).await {
                Some(Some(turn)) => turn,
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
            let setback = match self.http.post(&call).await {
                Ok((body, reply)) => {
                    slot.answered();
                    call.outage.answered();
                    let (latency, lost_attempts) = (start.elapsed(), so_far.lost_attempts);
                    return Ok(Answered {
                        body,
                        reply,
                        latency,
                        lost_attempts,
                        slot,
                    });
                }
                Err(setback) => setback,
            };
            if setback.cause == Cause::RateLimited {
                slot.throttled(setback.hint.bearable_delay());
            } else if is_transient(setback.cause) && setback.cause.scope() == Scope::Trial {
                (call.outage).failed(&turn, event.take(), setback.hint.bearable_delay());
            }
            drop((turn, slot));

            let next = self.next_wait(&mut retries, &setback, start.elapsed());
            let lost = setback.reach == Reach::Lost;
            so_far.attempts += u32::from(setback.reach != Reach::Unsent);
            so_far.lost_attempts += u32::from(lost);
            so_far.detail = setback.detail;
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
        setback: &Setback,
        took: Duration,
    ) -> Result<Duration, Cause> {
        let no_contact = setback.reach == Reach::Unsent && !self.http.was_reached();
        if no_contact && retries.first_contact_failed(took) {
            return Err(Cause::Unreachable);
        }
        retries.next(
            self.retries,
            setback.cause,
            setback.hint,
            self.gate.held_since_reply(),
        )
    }
}
