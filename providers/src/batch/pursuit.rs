//! The retries of one step of a batch protocol.

use std::time::Duration;

use super::Batches;
use crate::http::{Reach, Setback};
use crate::retry::Retries;
use crate::{Cause, Detail, Failure, Halt};

/// Whether a step may be taken twice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Repeat {
    /// It costs nothing.
    Safe,
    /// It would buy a second batch, so it is retried only when it surely had no effect.
    Costly,
}

pub(super) struct Pursuit<'a> {
    batches: &'a Batches,
    repeat: Repeat,
    halt: &'a Halt,
    retries: Retries,
    attempts: u32,
}

impl<'a> Pursuit<'a> {
    pub(super) fn new(batches: &'a Batches, repeat: Repeat, halt: &'a Halt) -> Self {
        Self {
            batches,
            repeat,
            halt,
            retries: Retries::default(),
            attempts: 0,
        }
    }

    /// Waits until the next try is due, or gives up.
    pub(super) async fn wait_after(&mut self, setback: Setback) -> Result<(), Failure> {
        let Setback {
            cause,
            reach,
            hint,
            detail,
        } = setback;
        self.attempts += u32::from(reach != Reach::Unsent);
        let failure = Failure {
            cause,
            detail,
            attempts: self.attempts,
            lost_attempts: 0,
        };
        // A gateway's 5xx says nothing of what the server behind it did.
        let in_doubt = reach == Reach::Lost || matches!(cause, Cause::ServerError | Cause::Timeout);
        if self.repeat == Repeat::Costly && in_doubt {
            return Err(Failure {
                cause: Cause::Lost,
                lost_attempts: 1,
                ..failure
            });
        }
        let no_contact = reach == Reach::Unsent && !self.batches.http.was_reached();
        if no_contact && self.retries.first_contact_failed(Duration::ZERO) {
            return Err(failure);
        }
        let wait = (self
            .retries
            .next(self.batches.retries, cause, hint, Duration::ZERO))
        .map_err(|cause| Failure { cause, ..failure })?;
        let slept = self.halt.unless_raised(tokio::time::sleep(wait)).await;
        slept.ok_or_else(|| self.halted())
    }

    pub(super) fn halted(&self) -> Failure {
        Failure {
            cause: Cause::Halted,
            detail: Detail::default(),
            attempts: self.attempts,
            lost_attempts: 0,
        }
    }
}
