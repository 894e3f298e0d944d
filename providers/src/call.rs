//! One request to a model.

use std::sync::Arc;

use bytes::Bytes;

use crate::Outage;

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
    /// After this many attempts that may have been billed, the call fails with `Cause::Lost`
    /// instead of retrying, so that the caller can reserve more budget. It has already waited for
    /// the backoff by then. 0 acts as 1.
    pub may_lose: u32,
    /// Its model's record of failures, which can end the call with `Cause::Unavailable`.
    pub outage: Arc<Outage>,
    /// A hash of the call's event, or `None` if the call has failed before.
    pub event: Option<u64>,
}
