//! Reads requests' bodies, within the limits on one and on all together.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body::Body;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::refusal::Refusal;

/// All the bodies in flight may be as large as this many of the largest.
const LARGEST_AT_ONCE: usize = 8;
/// The most that is set aside for a body before it comes.
const TAKEN_ON_TRUST: usize = 1 << 20;
const LINGER: Duration = Duration::from_secs(5);

pub(super) struct Intake {
    max_body: usize,
    max_in_flight: usize,
    patience: Duration,
    places: Arc<Semaphore>,
    bytes: Arc<Semaphore>,
}

/// A request's share of the limits, which dropping gives back.
pub(super) struct Ticket {
    _place: OwnedSemaphorePermit,
    _bytes: OwnedSemaphorePermit,
}

impl Intake {
    /// A body must come whole within `patience`.
    pub(super) fn new(max_body: usize, max_in_flight: usize, patience: Duration) -> Self {
        let semaphore =
            |permits: usize| Arc::new(Semaphore::new(permits.min(Semaphore::MAX_PERMITS)));
        let places = semaphore(max_in_flight);
        Self {
            max_body,
            max_in_flight: places.available_permits(),
            patience,
            places,
            bytes: semaphore(max_body.saturating_mul(LARGEST_AT_ONCE)),
        }
    }

    pub(super) fn in_flight(&self) -> usize {
        self.max_in_flight - self.places.available_permits()
    }

    /// Admits a request for the upstream, and reads its body.
    pub(super) async fn admit(&self, body: &mut Unread) -> Result<(Bytes, Ticket), Refusal> {
        let place = self.places.clone().try_acquire_owned();
        let place = place.map_err(|_| Refusal::Busy("requests"))?;
        let mut held = self.reserve(0)?;
        let hold = |length| self.reserve(length).map(|more| held.merge(more));
        let body = self.read_with(body, self.max_body, hold).await?;
        let ticket = Ticket {
            _place: place,
            _bytes: held,
        };
        Ok((body, ticket))
    }

    /// Reads a body of up to `limit` bytes, however busy the proxy is.
    pub(super) async fn read(&self, body: &mut Unread, limit: usize) -> Result<Bytes, Refusal> {
        self.read_with(body, limit, |_| Ok(())).await
    }

    async fn read_with(
        &self,
        body: &mut Unread,
        limit: usize,
        mut hold: impl FnMut(usize) -> Result<(), Refusal>,
    ) -> Result<Bytes, Refusal> {
        let Some(body) = &mut body.0 else {
            return Ok(Bytes::new());
        };
        let declared = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        if declared > limit {
            return Err(Refusal::TooLarge(limit));
        }
        let gather = async {
            let mut whole = Vec::with_capacity(declared.min(TAKEN_ON_TRUST));
            while let Some(frame) = body.frame().await {
                let frame = frame.map_err(|_| Refusal::BrokenBody)?;
                let chunk = frame.into_data().unwrap_or_default();
                if whole.len() + chunk.len() > limit {
                    return Err(Refusal::TooLarge(limit));
                }
                hold(chunk.len())?;
                whole.extend_from_slice(&chunk);
            }
            Ok(Bytes::from(whole.into_boxed_slice()))
        };
        (timeout(self.patience, gather).await).unwrap_or(Err(Refusal::SlowBody))
    }

    fn reserve(&self, length: usize) -> Result<OwnedSemaphorePermit, Refusal> {
        (u32::try_from(length).ok())
            .and_then(|length| self.bytes.clone().try_acquire_many_owned(length).ok())
            .ok_or(Refusal::Busy("bytes of requests"))
    }
}

/// A request's body. What is left of it when it is dropped is read and thrown away for a moment,
/// since a client that is cut off as it writes sees a reset, and not why it was refused.
pub(super) struct Unread(Option<Incoming>);

impl From<Incoming> for Unread {
    fn from(body: Incoming) -> Self {
        Self(Some(body))
    }
}

impl Drop for Unread {
    fn drop(&mut self) {
        if let Some(mut body) = self.0.take().filter(|body| !body.is_end_stream()) {
            let discard = async move { while let Some(Ok(_)) = body.frame().await {} };
            tokio::spawn(timeout(LINGER, discard));
        }
    }
}
