//! Reads a model call's body for the recorder, while there is room for it.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::refusal::Refusal;
use super::upload::{Unread, Upload};
use crate::counters::Dropped;

/// All the bodies that are held may be as large as this many of the largest.
const LARGEST_AT_ONCE: usize = 8;
/// The most that is set aside for a body before it comes.
const TAKEN_ON_TRUST: usize = 1 << 20;

pub(super) struct Intake {
    max_body: usize,
    silence: Duration,
    places: Arc<Semaphore>,
    bytes: Arc<Semaphore>,
}

/// A recorded call's share of the limits, which dropping gives back.
pub(super) struct Ticket {
    _place: OwnedSemaphorePermit,
    _bytes: OwnedSemaphorePermit,
}

pub(super) enum Taken {
    Whole(Bytes, Ticket),
    /// The call cannot be recorded, and its body goes on as it comes.
    Passing(Upload, Dropped),
}

/// What was read of a body before a limit was met. It counts against the limit until it is sent.
struct Start {
    bytes: Vec<u8>,
    _held: OwnedSemaphorePermit,
}

impl Intake {
    /// A body may take any time, if it is never silent for `silence`.
    pub(super) fn new(max_body: usize, max_in_flight: usize, silence: Duration) -> Self {
        let semaphore =
            |permits: usize| Arc::new(Semaphore::new(permits.min(Semaphore::MAX_PERMITS)));
        Self {
            max_body,
            silence,
            places: semaphore(max_in_flight),
            bytes: semaphore(max_body.saturating_mul(LARGEST_AT_ONCE)),
        }
    }

    /// It fails only if the client does.
    pub(super) async fn take(&self, mut body: Unread) -> Result<Taken, Refusal> {
        let declared = body.length().unwrap_or(0);
        let declared = usize::try_from(declared).unwrap_or(usize::MAX);
        if declared > self.max_body {
            return Ok(Taken::Passing(body.into(), Dropped::RequestTooLarge));
        }
        let place = self.places.clone().try_acquire_owned().ok();
        let held = (self.reserve(0)).filter(|_| declared <= self.bytes.available_permits());
        let Some((place, mut held)) = place.zip(held) else {
            return Ok(Taken::Passing(body.into(), Dropped::ProxyBusy));
        };
        let mut bytes = Vec::with_capacity(declared.min(TAKEN_ON_TRUST));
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
            return Ok(Taken::Passing(Upload::begun(start, body), reason));
        }
        let ticket = Ticket {
            _place: place,
            _bytes: held,
        };
        Ok(Taken::Whole(bytes.into_boxed_slice().into(), ticket))
    }

    async fn next_chunk(&self, body: &mut Unread) -> Result<Option<Bytes>, Refusal> {
        let frame = timeout(self.silence, body.frame()).await;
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
