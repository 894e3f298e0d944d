//! Buffers a model call's body for the recorder, within the limits on memory and calls.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::block_in_place;
use tokio::time::timeout;

use super::refusal::Refusal;
use super::upload::{ClientBody, Upload};
use crate::counters::Dropped;

/// All buffered bodies together may take this many times the limit for one.
const LARGEST_AT_ONCE: usize = 8;
/// The most that is allocated for a body before it arrives.
const MAX_PREALLOCATED: usize = 1 << 20;
/// A body of this size takes about a millisecond to read.
const LARGE: usize = 1 << 20;

pub struct Intake {
    max_body: usize,
    idle_limit: Duration,
    calls: Arc<Semaphore>,
    bytes: Arc<Semaphore>,
}

/// A recorded call's share of the limits, released when this is dropped.
pub struct Permits {
    _call: OwnedSemaphorePermit,
    _bytes: OwnedSemaphorePermit,
}

pub enum CallBody {
    Buffered(Bytes, Permits),
    /// The call cannot be recorded, so its body is forwarded as it arrives.
    Streamed(Upload, Dropped),
}

/// What was read of a body before a limit was met. It counts against the limit until it is sent.
struct Start {
    bytes: Vec<u8>,
    _held: OwnedSemaphorePermit,
}

impl Intake {
    /// A body may take any time, if it is never silent for `idle_limit`.
    pub fn new(max_body: usize, max_in_flight: usize, idle_limit: Duration) -> Self {
        let semaphore =
            |permits: usize| Arc::new(Semaphore::new(permits.min(Semaphore::MAX_PERMITS)));
        Self {
            max_body,
            idle_limit,
            calls: semaphore(max_in_flight),
            bytes: semaphore(max_body.saturating_mul(LARGEST_AT_ONCE)),
        }
    }

    /// It fails only if the client does.
    pub async fn take(&self, mut body: ClientBody) -> Result<CallBody, Refusal> {
        let declared = body.length().unwrap_or(0);
        let declared = usize::try_from(declared).unwrap_or(usize::MAX);
        if declared > self.max_body {
            return Ok(CallBody::Streamed(body.into(), Dropped::RequestTooLarge));
        }
        let call = self.calls.clone().try_acquire_owned().ok();
        let held = (self.reserve(0)).filter(|_| declared <= self.bytes.available_permits());
        let Some((call, mut held)) = call.zip(held) else {
            return Ok(CallBody::Streamed(body.into(), Dropped::ProxyBusy));
        };
        let mut bytes = Vec::with_capacity(declared.min(MAX_PREALLOCATED));
        while let Some(chunk) = self.next_chunk(&mut body).await? {
            bytes.extend_from_slice(&chunk);
            let reason = match self.reserve(chunk.len()) {
                _ if bytes.len() > self.max_body => Dropped::RequestTooLarge,
                None => Dropped::ProxyBusy,
                Some(more) => {
                    held.merge(more);
                    continue;
                }
            };
            let start = Bytes::from_owner(Start { bytes, _held: held });
            return Ok(CallBody::Streamed(Upload::begun(start, body), reason));
        }
        let permits = Permits {
            _call: call,
            _bytes: held,
        };
        Ok(CallBody::Buffered(bytes.into_boxed_slice().into(), permits))
    }

    async fn next_chunk(&self, body: &mut ClientBody) -> Result<Option<Bytes>, Refusal> {
        let frame = timeout(self.idle_limit, body.frame()).await;
        let frame = frame.map_err(|_| Refusal::SlowBody)?.transpose()?;
        Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
    }

    fn reserve(&self, length: usize) -> Option<OwnedSemaphorePermit> {
        let length = u32::try_from(length).ok()?;
        self.bytes.clone().try_acquire_many_owned(length).ok()
    }
}

impl AsRef<[u8]> for Start {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// Does work that reads all of `body`. If that is large, another thread serves the other calls
/// meanwhile.
pub fn work_on<Output>(body: &[u8], work: impl FnOnce() -> Output) -> Output {
    let has_threads = |runtime: Handle| runtime.runtime_flavor() == RuntimeFlavor::MultiThread;
    match body.len() >= LARGE && Handle::try_current().is_ok_and(has_threads) {
        true => block_in_place(work),
        false => work(),
    }
}

/// Each request for the upstream holds a clone until it ends.
#[derive(Clone, Default)]
pub struct InFlight(Arc<()>);

impl InFlight {
    pub fn count(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }
}
