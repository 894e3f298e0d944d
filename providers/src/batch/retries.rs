//! The retries of one request to a batch service, or for embeddings.

use std::time::Duration;

use crate::http::{Delivery, FailedTry, Http};
use crate::retry::Retries;
use crate::{Cause, Failure, Halt};

/// Whether a request may be sent twice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repeat {
    /// It costs nothing.
    Safe,
    /// It would be paid for twice, so it is retried only when it surely had no effect.
    Costly,
}

pub(crate) struct StepRetries<'a> {
    http: &'a Http,
    allowed: u32,
    repeat: Repeat,
    halt: &'a Halt,
    retries: Retries,
    attempts: u32,
}

impl<'a> StepRetries<'a> {
    pub(crate) fn new(http: &'a Http, allowed: u32, repeat: Repeat, halt: &'a Halt) -> Self {
        Self {
            http,
            allowed,
            repeat,
            halt,
            retries: Retries::default(),
            attempts: 0,
        }
    }

    /// Waits until the next try is due, or gives up.
    pub(crate) async fn wait_after(&mut self, failed_try: FailedTry) -> Result<(), Failure> {
        let (cause, delivery, hint) = (failed_try.cause, failed_try.delivery, failed_try.hint);
        self.attempts += u32::from(delivery != Delivery::Unsent);
        let failure = failed_try.into_failure(self.attempts, 0);
        // A gateway's 5xx says nothing of what the server behind it did.
        let in_doubt =
            delivery == Delivery::Lost || matches!(cause, Cause::ServerError | Cause::Timeout);
        if self.repeat == Repeat::Costly && in_doubt {
            return Err(Failure {
                cause: Cause::Lost,
                lost_attempts: 1,
                ..failure
            });
        }
        let no_contact = delivery == Delivery::Unsent && !self.http.was_reached();
        if no_contact && self.retries.first_contact_failed(Duration::ZERO) {
            return Err(failure);
        }
        let wait = (self.retries.next(self.allowed, cause, hint, Duration::ZERO))
            .map_err(|cause| Failure { cause, ..failure })?;
        let slept = self.halt.unless_raised(tokio::time::sleep(wait)).await;
        slept.ok_or_else(|| self.halted())
    }

    pub(crate) fn halted(&self) -> Failure {
        Failure {
            attempts: self.attempts,
            ..Cause::Halted.into()
        }
    }
}
