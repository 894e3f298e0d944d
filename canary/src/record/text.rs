//! The text of calls, held as it came until their turn is written.

use std::iter;
use std::sync::Arc;

use bytes::Bytes;
use reenact_wire::Message;

use super::memory::{Lease, MemoryBudget};
use super::reply::ParsedReply;
use crate::counters::Dropped;

/// Roughly the memory that a held body takes beyond its text.
const OVERHEAD: usize = 256;

/// Text, or why there is none.
pub type Kept<Text> = Result<Text, Missing>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    /// The canary keeps telemetry only.
    Unwanted,
    Dropped(Dropped),
}

impl From<Dropped> for Missing {
    fn from(reason: Dropped) -> Self {
        Self::Dropped(reason)
    }
}

pub struct RequestBody {
    pub body: Bytes,
    /// Whether it has Responses' `instructions`, which later calls do not inherit.
    pub has_instructions: bool,
    lease: Lease,
}

/// A request and the model's message.
pub struct Exchange {
    pub sent: Arc<RequestBody>,
    pub reply: Message,
    lease: Lease,
}

/// All that an event is made from.
#[derive(Clone)]
pub struct Transcript {
    /// The first call since the question, whose settings are the event's.
    pub first: Arc<RequestBody>,
    /// What the provider held and the last call did not repeat.
    pub history: Option<Arc<Chain>>,
    pub last: Arc<Exchange>,
}

impl RequestBody {
    /// `body` must fill its allocation, or more memory would be kept than is leased.
    pub fn hold(body: &Bytes, has_instructions: bool, memory: &MemoryBudget) -> Kept<Arc<Self>> {
        let lease = memory.lease(body.len() + OVERHEAD);
        Ok(Arc::new(Self {
            lease: lease.ok_or(Dropped::EventMemory)?,
            body: body.clone(),
            has_instructions,
        }))
    }
}

impl Exchange {
    pub fn new(
        sent: Arc<RequestBody>,
        parsed: &ParsedReply,
        memory: &MemoryBudget,
    ) -> Kept<Arc<Self>> {
        let lease = memory.lease(parsed.bytes + OVERHEAD);
        Ok(Arc::new(Self {
            lease: lease.ok_or(Dropped::EventMemory)?,
            reply: parsed.reply.message.clone(),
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
        let history = self.history.as_ref().map(|chain| chain.bytes);
        self.last.bytes() + first.unwrap_or(0) + history.unwrap_or(0)
    }
}

/// An exchange and all that came before it.
pub struct Chain {
    previous: Option<Arc<Chain>>,
    exchange: Arc<Exchange>,
    pub bytes: usize,
}

impl Chain {
    pub fn new(previous: Option<Arc<Self>>, exchange: Arc<Exchange>) -> Arc<Self> {
        Arc::new(Self {
            bytes: exchange.bytes() + previous.as_ref().map_or(0, |chain| chain.bytes),
            previous,
            exchange,
        })
    }

    /// The exchanges, oldest first.
    pub fn exchanges(&self) -> impl Iterator<Item = &Exchange> {
        let links: Vec<_> = iter::successors(Some(self), |link| link.previous.as_deref()).collect();
        links.into_iter().rev().map(|link| &*link.exchange)
    }
}

impl Drop for Chain {
    /// Recursion would overflow the stack on a long chain.
    fn drop(&mut self) {
        let mut next = self.previous.take();
        while let Some(mut link) = next.and_then(Arc::into_inner) {
            next = link.previous.take();
        }
    }
}
