//! The text of calls, held as it came until their turn is written.

use std::sync::Arc;

use bytes::Bytes;
use reenact_wire::Message;

use super::chains::Chain;
use super::listener::Heard;
use super::room::{Lease, MemoryBudget};
use crate::counters::Dropped;

/// About what holding anything costs, beside its text.
const OVERHEAD: usize = 256;

/// Text, or why there is none.
pub(super) type Kept<Text> = Result<Text, Missing>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Missing {
    /// The canary keeps telemetry only.
    Unwanted,
    Dropped(Dropped),
}

impl From<Dropped> for Missing {
    fn from(reason: Dropped) -> Self {
        Self::Dropped(reason)
    }
}

/// A request's body.
pub(super) struct Sent {
    pub body: Bytes,
    /// Whether it has Responses' `instructions`, which later calls do not inherit.
    pub has_instructions: bool,
    lease: Lease,
}

/// A request and the model's message.
pub(super) struct Exchange {
    pub sent: Arc<Sent>,
    pub reply: Message,
    lease: Lease,
}

/// All that an event is made from.
#[derive(Clone)]
pub(super) struct Transcript {
    /// The first call since the question, whose settings are the event's.
    pub first: Arc<Sent>,
    /// What the provider held and the last call did not repeat.
    pub history: Option<Arc<Chain>>,
    pub last: Arc<Exchange>,
}

impl Sent {
    /// `body` must be all of its allocation, or more would be kept alive than is leased.
    pub fn hold(body: &Bytes, has_instructions: bool, room: &MemoryBudget) -> Kept<Arc<Self>> {
        let lease = room.lease(body.len() + OVERHEAD);
        Ok(Arc::new(Self {
            lease: lease.ok_or(Dropped::EventMemory)?,
            body: body.clone(),
            has_instructions,
        }))
    }
}

impl Exchange {
    pub fn new(sent: Arc<Sent>, heard: &Heard, room: &MemoryBudget) -> Kept<Arc<Self>> {
        let lease = room.lease(heard.bytes + OVERHEAD);
        Ok(Arc::new(Self {
            lease: lease.ok_or(Dropped::EventMemory)?,
            reply: heard.reply.message.clone(),
            sent,
        }))
    }

    pub fn bytes(&self) -> usize {
        self.sent.lease.bytes() + self.lease.bytes()
    }
}

impl Transcript {
    pub fn is_one_call(&self) -> bool {
        Arc::ptr_eq(&self.first, &self.last.sent)
    }

    pub fn bytes(&self) -> usize {
        let first = (!self.is_one_call()).then(|| self.first.lease.bytes());
        let history = self.history.as_ref().map(|it| it.bytes);
        self.last.bytes() + first.unwrap_or(0) + history.unwrap_or(0)
    }
}
