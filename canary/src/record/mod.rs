//! Joins calls into turns, and writes each turn's event and row.
//!
//! On the users' path, `skim`, `item` and `setup` read a little of a request, `identity` says whose it is, and
//! `seen` holds the result. A `tap` then follows the reply through a `listener`, and leaves the `open`
//! turn `waiting` for its next call or passes it to the `scribe`'s thread, which makes its `event`.
//! `chains` remembers what a provider holds for Responses. All `text` is leased from one `room`.
//! `forced` knows which turns need not wait, and `space` watches the disk.

mod chains;
mod digest;
mod event;
mod forced;
mod identity;
mod item;
mod listener;
pub(crate) mod open;
mod room;
mod scribe;
pub(crate) mod seen;
mod setup;
mod skim;
mod space;
pub(crate) mod tap;
mod text;
mod waiting;

#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{io, iter};

use bytes::Bytes;
use hyper::HeaderMap;
use parking_lot::Mutex;
use reenact_events::MAX_EVENT_BYTES;
use reenact_wire::Api;

use self::chains::Chains;
use self::digest::Digester;
use self::forced::Forced;
use self::identity::TurnKey;
use self::open::OpenTurn;
use self::room::MemoryBudget;
use self::scribe::{Job, TurnWriter};
use self::seen::Seen;
use self::space::{Space, usual_reserve};
use self::tap::Tap;
use self::waiting::{Ticket, Waiting};
use crate::counters::{Counters, Dropped};
use crate::file::written::Keep;
use crate::folder::Folder;
use crate::id::EventId;
use crate::proxy::Notice;
use crate::settings::Canary;
use crate::shadow::Shadow;

/// The most that the recorder holds.
#[derive(Clone, Copy)]
struct Limits {
    /// All text: of calls in flight, waiting turns, chains and the queue.
    text_bytes: usize,
    waiting_turns: usize,
    waiting_bytes: usize,
    chain_responses: usize,
    chain_bytes: usize,
    queued_turns: usize,
    queued_bytes: usize,
    reply_bytes: usize,
    event_bytes: usize,
    /// What events leave free of a disk.
    disk_reserve: fn(u64) -> u64,
}

const LIMITS: Limits = Limits {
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

/// Records the calls that the proxy shows it. Only [`Recorder::close`] ever waits.
#[derive(Clone)]
pub struct Recorder {
    shared: Arc<Shared>,
    scribe: Arc<Mutex<Option<JoinHandle<()>>>>,
}

struct Shared {
    digester: Digester,
    keeps_text: bool,
    limits: Limits,
    room: MemoryBudget,
    /// The part of the room that the queue may take.
    backlog: MemoryBudget,
    forced: Mutex<Forced>,
    waiting: Mutex<Waiting<OpenTurn>>,
    chains: Mutex<Chains>,
    queue: SyncSender<Job>,
    counters: Arc<Counters>,
}

impl Recorder {
    /// Starts the thread that writes to `folder` and offers events to `shadow`.
    pub fn start(
        canary: &Canary,
        folder: Folder,
        counters: Arc<Counters>,
        shadow: Option<Arc<Shadow>>,
        notice: Notice,
    ) -> io::Result<Self> {
        Self::within(LIMITS, canary, folder, counters, shadow, notice)
    }

    fn within(
        limits: Limits,
        canary: &Canary,
        folder: Folder,
        counters: Arc<Counters>,
        shadow: Option<Arc<Shadow>>,
        notice: Notice,
    ) -> io::Result<Self> {
        let (queue, jobs) = sync_channel(limits.queued_turns);
        let shared = Arc::new(Shared {
            digester: Digester::new(&canary.name, canary.seed),
            keeps_text: canary.keep == Keep::Text,
            limits,
            room: MemoryBudget::new(limits.text_bytes),
            backlog: MemoryBudget::new(limits.queued_bytes),
            forced: Mutex::new(Forced::new()),
            waiting: Mutex::new(Waiting::new(limits.waiting_turns, limits.waiting_bytes)),
            chains: Mutex::new(Chains::new(limits.chain_responses, limits.chain_bytes)),
            queue,
            counters,
        });
        let scribe = TurnWriter {
            shared: shared.clone(),
            space: Space::new(folder.path().into(), limits.disk_reserve, notice),
            folder,
            shadow,
            incumbent: canary.incumbent.id().into(),
        };
        let thread = thread::Builder::new().name("recorder".into());
        let scribe = Arc::new(Mutex::new(Some(thread.spawn(move || scribe.run(&jobs))?)));
        Ok(Self { shared, scribe })
    }

    /// Skims a request. A body that is not one shows nothing, and is recorded without its text.
    /// A `deployment` that its path names is its model, whatever the body says.
    pub fn look(
        &self,
        api: Api,
        headers: &HeaderMap,
        deployment: Option<&str>,
        body: &Bytes,
    ) -> Seen {
        Seen::new(&self.shared, api, headers, deployment, body)
    }

    /// Joins a call to the turn that waits for it, or else begins one under `new_id`.
    pub fn begin(&self, seen: Seen, new_id: impl FnOnce(&Seen) -> EventId) -> Tap {
        let waiting =
            (seen.call.cues.iter()).find_map(|&cue| self.shared.waiting.lock().claim(cue));
        if waiting.is_none() && seen.call.answer_tool.is_none() {
            self.shared.forced.lock().missed(&seen.call.cues);
        }
        let turn = waiting.unwrap_or_else(|| seen.new_turn(new_id(&seen)));
        Tap::new(self.shared.clone(), turn, seen.call, seen.model)
    }

    /// How many turns wait for a next call.
    pub fn waiting_turns(&self) -> usize {
        self.shared.waiting.lock().count()
    }

    /// Writes every turn, those that still wait too, and returns when that is done.
    pub fn close(&self) {
        if let Some(scribe) = self.scribe.lock().take() {
            // These fail only if the thread has died, and then there is nothing left to wait for.
            let _ = self.shared.queue.send(Job::Stop);
            let _ = scribe.join();
        }
    }
}

impl Shared {
    /// Keeps a turn until a call offers `cue`, its time is up, or its room is needed.
    fn wait(&self, cue: TurnKey, turn: OpenTurn, time: Duration) -> Ticket {
        let (mut waiting, bytes) = (self.waiting.lock(), turn.bytes());
        let ticket = waiting.add(cue, turn, Instant::now() + time, bytes);
        iter::from_fn(|| waiting.take_excess()).for_each(|turn| self.finish(turn));
        ticket
    }

    /// A turn that finds the queue full of text goes without its own, and is quick to write.
    fn finish(&self, mut turn: OpenTurn) {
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
