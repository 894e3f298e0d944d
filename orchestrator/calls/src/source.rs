//! What trials make their calls through.

use std::future::ready;

use futures_util::future::BoxFuture;
use reenact_plan::Error;
use reenact_providers::live::LiveResult;

use crate::call::{Answer, CallError, ModelCall};
use crate::live_call::LiveCall;

pub type Pending<'a, T> = BoxFuture<'a, Result<T, CallError>>;

/// Where replies come from: the providers, a stored journal, or a canary's shadow. A call that it
/// cannot make is [`CallError::Stopped`].
pub trait ReplySource: Sync {
    fn call<'a>(&'a self, call: ModelCall<'a>) -> Pending<'a, Answer>;

    fn call_live<'a>(&'a self, _: LiveCall<'a>) -> Pending<'a, LiveResult> {
        Box::pin(ready(Err(CallError::Stopped)))
    }

    /// Reports why an event could not be scored, so that nothing more is sent.
    fn give_up(&self, _: Error) {}
}
