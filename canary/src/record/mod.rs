//! Joins calls into turns, and writes each turn's event and row.
//!
//! On the users' path, `skim` and `item` read a little of a request, `identity` says whose it is, and
//! `seen` holds the result. A `tap` then follows the reply through a `listener`, and leaves the `open`
//! turn `waiting` for its next call or passes it to the `scribe`'s thread, which makes its `event`.
//! `chains` remembers what a provider holds for Responses. All `text` is leased from one `room`.

mod chains;
mod digest;
mod event;
mod identity;
mod item;
mod listener;
mod open;
mod recent;
mod room;
mod scribe;
mod seen;
mod skim;
mod tap;
#[cfg(test)]
mod tests;
mod text;
mod waiting;

use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{io, iter};

use hyper::HeaderMap;
use reenact_events::MAX_EVENT_BYTES;
use reenact_wire::Api;

use self::chains::Chains;
use self::digest::Digester;
use self::identity::Cue;
use self::open::OpenTurn;
use self::room::Room;
use self::scribe::{Job, Scribe};
pub use self::seen::Seen;
pub use self::tap::{End, Tap};
use self::waiting::{Ticket, Waiting};
use crate::counters::{Counters, Dropped};
use crate::folder::Folder;
use crate::id::EventId;
use crate::settings::{Canary, Keep};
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
    reply_bytes: usize,
    event_bytes: usize,
}

const LIMITS: Limits = Limits {
    text_bytes: 384 << 20,
    waiting_turns: 20_000,
    waiting_bytes: 128 << 20,
    chain_responses: 50_000,
    chain_bytes: 64 << 20,
    queued_turns: 20_000,
    reply_bytes: 16 << 20,
    event_bytes: MAX_EVENT_BYTES as usize,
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
    room: Room,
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
    ) -> io::Result<Self> {
        Self::within(LIMITS, canary, folder, counters, shadow)
    }

    fn within(
        limits: Limits,
        canary: &Canary,
        folder: Folder,
        counters: Arc<Counters>,
        shadow: Option<Arc<Shadow>>,
    ) -> io::Result<Self> {
        let (queue, jobs) = sync_channel(limits.queued_turns);
        let shared = Arc::new(Shared {
            digester: Digester::new(&canary.name, canary.seed),
            keeps_text: canary.keep == Keep::Text,
            limits,
            room: Room::new(limits.text_bytes),
            waiting: Mutex::new(Waiting::new(limits.waiting_turns, limits.waiting_bytes)),
            chains: Mutex::new(Chains::new(limits.chain_responses, limits.chain_bytes)),
            queue,
            counters,
        });
        let scribe = Scribe {
            shared: shared.clone(),
            folder,
            shadow,
            incumbent: canary.incumbent.id().into(),
        };
        let thread = thread::Builder::new().name("recorder".into());
        let scribe = Arc::new(Mutex::new(Some(thread.spawn(move || scribe.run(&jobs))?)));
        Ok(Self { shared, scribe })
    }

    /// Skims a request. A body that is not one shows nothing, and is recorded without its text.
    pub fn look(&self, api: Api, headers: &HeaderMap, body: &[u8]) -> Seen {
        Seen::new(&self.shared, api, headers, body)
    }

    /// Joins a call to the turn that waits for it, or else begins one under `new_id`.
    pub fn begin(&self, seen: Seen, new_id: impl FnOnce(&Seen) -> EventId) -> Tap {
        let waiting = (seen.call.cues.iter()).find_map(|&cue| self.shared.waiting().claim(cue));
        let turn = waiting.unwrap_or_else(|| seen.new_turn(new_id(&seen)));
        Tap::new(self.shared.clone(), turn, seen.call, seen.model)
    }

    /// Writes every turn, those that still wait too, and returns when that is done.
    pub fn close(&self) {
        if let Some(scribe) = lock(&self.scribe).take() {
            // These fail only if the thread has died, and then there is nothing left to wait for.
            let _ = self.shared.queue.send(Job::Stop);
            let _ = scribe.join();
        }
    }
}

impl Shared {
    fn waiting(&self) -> MutexGuard<'_, Waiting<OpenTurn>> {
        lock(&self.waiting)
    }

    fn chains(&self) -> MutexGuard<'_, Chains> {
        lock(&self.chains)
    }

    /// Keeps a turn until a call offers `cue`, its time is up, or its room is needed.
    fn wait(&self, cue: Cue, turn: OpenTurn, time: Duration) -> Ticket {
        let (mut waiting, bytes) = (self.waiting(), turn.bytes());
        let ticket = waiting.add(cue, turn, Instant::now() + time, bytes);
        iter::from_fn(|| waiting.take_excess()).for_each(|turn| self.finish(turn));
        ticket
    }

    fn finish(&self, turn: OpenTurn) {
        if self.queue.try_send(Job::Write(Box::new(turn))).is_err() {
            self.counters.count_drop(Dropped::QueueFull);
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
