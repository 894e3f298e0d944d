//! A request's body, from the client to an upstream.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::idle::{Awaited, Progress};
use super::refusal::Refusal;

const LINGER: Duration = Duration::from_secs(5);
/// A buffered body is sent in pieces, so that an upstream which reads slowly still shows progress.
const PIECE: usize = 256 << 10;

type Polled = Poll<Option<Result<Frame<Bytes>, Refusal>>>;

/// The part of a body that the client has yet to send. On drop, the rest is read and discarded for a
/// moment, since a client that is cut off while writing sees a reset instead of the reply.
pub struct ClientBody(Option<Incoming>);

/// A body for an upstream: the part that is in memory, and then the rest as it comes.
pub struct Upload {
    start: Bytes,
    rest: ClientBody,
    pub progress: Progress,
    /// Dropped when the first bytes are taken.
    unstarted: Option<oneshot::Sender<()>>,
}

impl ClientBody {
    pub fn length(&self) -> Option<u64> {
        (self.0.as_ref()).map_or(Some(0), |body| body.size_hint().exact())
    }
}

impl From<Incoming> for ClientBody {
    fn from(body: Incoming) -> Self {
        Self(Some(body))
    }
}

impl Body for ClientBody {
    type Data = Bytes;
    type Error = Refusal;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Polled {
        let Some(body) = &mut self.0 else {
            return Poll::Ready(None);
        };
        (Pin::new(body).poll_frame(context)).map_err(|_| Refusal::BrokenBody)
    }
}

impl Drop for ClientBody {
    fn drop(&mut self) {
        if let Some(mut body) = self.0.take().filter(|body| !body.is_end_stream()) {
            let discard = async move { while let Some(Ok(_)) = body.frame().await {} };
            tokio::spawn(timeout(LINGER, discard));
        }
    }
}

impl Upload {
    pub fn begun(start: Bytes, rest: ClientBody) -> Self {
        Self {
            start,
            rest,
            progress: Progress::new(),
            unstarted: None,
        }
    }

    /// Ready once a connection begins to take the body, or none ever will.
    pub fn started(&mut self) -> oneshot::Receiver<()> {
        let (sender, receiver) = oneshot::channel();
        self.unstarted = Some(sender);
        receiver
    }

    pub fn length(&self) -> Option<u64> {
        (self.rest.length()).map(|rest| rest.saturating_add(self.start.len() as u64))
    }
}

impl From<Bytes> for Upload {
    fn from(whole: Bytes) -> Self {
        Self::begun(whole, ClientBody(None))
    }
}

impl From<ClientBody> for Upload {
    fn from(body: ClientBody) -> Self {
        Self::begun(Bytes::new(), body)
    }
}

impl Body for Upload {
    type Data = Bytes;
    type Error = Refusal;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Polled {
        self.unstarted = None;
        let piece = |bytes| Poll::Ready(Some(Ok(Frame::data(bytes))));
        let polled = match self.start.len() {
            0 => Pin::new(&mut self.rest).poll_frame(context),
            // Even an empty remainder would keep the whole allocation.
            1..=PIECE => piece(std::mem::take(&mut self.start)),
            _ => piece(self.start.split_to(PIECE)),
        };
        match polled {
            Poll::Pending => self.progress.awaits(Awaited::Client),
            Poll::Ready(Some(Err(_))) => self.progress.awaits(Awaited::Nobody),
            Poll::Ready(_) => self.progress.advance(),
        }
        polled
    }

    fn is_end_stream(&self) -> bool {
        self.length() == Some(0)
    }

    fn size_hint(&self) -> SizeHint {
        (self.length()).map_or_else(SizeHint::new, SizeHint::with_exact)
    }
}
