//! The state that calls in flight share with the writing thread, and its limits.

use std::iter;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use reenact_events::MAX_EVENT_BYTES;

use super::chains::Chains;
use super::digest::Digester;
use super::disk_space::usual_reserve;
use super::forced::ForcedCalls;
use super::identity::TurnKey;
use super::memory::{Lease, MemoryBudget};
use super::prompt::PromptDigester;
use super::turn::OpenTurn;
use super::waiting::{Waiting, WaitingId};
use crate::counters::{Counters, Dropped};

/// The most that the recorder holds.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The limit on all text, in calls in flight, waiting turns, chains and the queue.
    pub text_bytes: usize,
    pub waiting_turns: usize,
    pub waiting_bytes: usize,
    pub chain_responses: usize,
    pub chain_bytes: usize,
    pub queued_turns: usize,
    pub queued_bytes: usize,
    pub reply_bytes: usize,
    pub event_bytes: usize,
    /// The bytes that events must leave free, given the disk's size.
    pub disk_reserve: fn(u64) -> u64,
}

pub const LIMITS: Limits = Limits {
    text_bytes: 256 << 20,
    waiting_turns: 20_000,
    waiting_bytes: 96 << 20,
    chain_responses: 50_000,
    chain_bytes: 64 << 20,
    queued_turns: 20_000,
    queued_bytes: 32 << 20,
    reply_bytes: 16 << 20,
    event_bytes: MAX_EVENT_BYTES as usize,
    disk_reserve: usual_reserve,
};

/// A message to the writing thread.
pub enum Job {
    Write(Box<OpenTurn>, Option<Lease>),
    Stop,
}

pub struct Shared {
    pub digester: Digester,
    pub prompts: PromptDigester,
    pub keeps_text: bool,
    pub limits: Limits,
    pub memory: MemoryBudget,
    /// The part of `memory` that the queue may take.
    pub backlog: MemoryBudget,
    pub forced: Mutex<ForcedCalls>,
    pub waiting: Mutex<Waiting<OpenTurn>>,
    pub chains: Mutex<Chains>,
    pub queue: SyncSender<Job>,
    pub counters: Arc<Counters>,
}

impl Shared {
    /// Keeps a turn until a call has its `turn_key`, its time is up, or its memory is needed.
    pub fn wait(&self, turn_key: TurnKey, turn: OpenTurn, time: Duration) -> WaitingId {
        let (mut waiting, bytes) = (self.waiting.lock(), turn.bytes());
        let waiting_id = waiting.add(turn_key, turn, Instant::now() + time, bytes);
        iter::from_fn(|| waiting.take_excess()).for_each(|turn| self.finish(turn));
        waiting_id
    }

    /// Queues a turn for writing. If the queue holds too much text, this turn's text is dropped.
    pub fn finish(&self, mut turn: OpenTurn) {
        // One turn may be larger than the whole limit.
        let lease = (self.backlog).lease(turn.bytes().min(self.limits.queued_bytes / 2));
        if lease.is_none() {
            turn.text = Some(Err(Dropped::EventMemory.into()));
        }
        if self
            .queue
            .try_send(Job::Write(Box::new(turn), lease))
            .is_err()
        {
            self.counters.count_drop(Dropped::QueueFull);
        }
    }
}
