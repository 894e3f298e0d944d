//! Has the candidate answer a share of live turns again, where no user waits for it or sees it.
//!
//! Turns wait in a bounded queue for the `worker`, which has its own thread. `replayer` replays each
//! turn through `calls`, and `candidate_event` turns the result into an event. `files` stores the
//! pair, and `pause` stops the work while the candidate or the disk fails. `scoring` runs later, for
//! a report.

mod calls;
pub mod candidate_event;
pub mod files;
mod pause;
mod replayer;
pub mod scoring;
mod worker;

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use reenact_events::Event;
use reenact_plan::{Error, ErrorKind};
use reenact_providers::Halt;
use tokio::runtime;
use tokio::sync::{Semaphore, mpsc};
use tokio::time::timeout;

use self::files::{Files, Spent};
use self::replayer::ShadowReplayer;
use self::worker::{QueuedTurn, Worker};
use crate::counters::{Counters, Dropped};
use crate::folder::Folder;
use crate::id::{EventId, Key};
use crate::notice::Notice;
use crate::settings::Canary;

const MOST_WAITING: usize = 1000;
/// The limit on the logged size of the turns that are waiting or being replayed.
const MOST_BYTES: usize = 32 << 20;

/// The handle of a running shadow.
pub struct Shadow {
    key: Key,
    share: f64,
    /// `None` once the shadow is closing.
    queue: Mutex<Option<mpsc::Sender<QueuedTurn>>>,
    bytes: Arc<Semaphore>,
    counters: Arc<Counters>,
    notice: Notice,
    halt: Halt,
    finished: Halt,
}

impl Shadow {
    /// Reads the candidate's key and what has been spent. Gives nothing without `[shadow]`.
    pub async fn start(
        canary: &Canary,
        folder: Folder,
        counters: Arc<Counters>,
        notice: Notice,
    ) -> Result<Option<Arc<Self>>, Error> {
        let Some((settings, candidate)) = canary.shadow.zip(canary.candidate.as_ref()) else {
            return Ok(None);
        };
        let spent_usd = Spent::read(folder.stored())?.usd;
        let replayer =
            ShadowReplayer::open(canary, candidate, settings.budget_usd, spent_usd).await?;
        counters.set_shadow_spent(spent_usd);
        let (queue, turns) = mpsc::channel(MOST_WAITING);
        let shadow = Self {
            key: canary.key,
            share: settings.share,
            queue: Mutex::new(Some(queue)),
            bytes: Arc::new(Semaphore::new(MOST_BYTES)),
            counters: counters.clone(),
            notice: notice.clone(),
            halt: replayer.halt().clone(),
            finished: Halt::default(),
        };
        let worker = Worker::new(canary, replayer, Files(folder), counters, notice);
        let finished = shadow.finished.clone();
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let started = runtime.and_then(|runtime| {
            thread::Builder::new().name("shadow".into()).spawn(move || {
                runtime.block_on(worker.run(turns));
                finished.raise();
            })
        });
        started.map_err(|cause| {
            let message = format!("cannot start the shadow's thread: {cause}");
            Error::new(ErrorKind::Unexpected, message)
        })?;
        Ok(Some(Arc::new(shadow)))
    }

    /// Whether this turn is in its share.
    pub fn wants(&self, id: &EventId) -> bool {
        (self.key).draws("shadow", id.to_string().as_bytes(), self.share)
    }

    /// Queues a turn that the incumbent served, or counts it as dropped. It never waits.
    pub fn offer(&self, event: Event) {
        let line = event.to_line();
        let size = u32::try_from(line.len()).unwrap_or(u32::MAX);
        let bytes = self.bytes.clone().try_acquire_many_owned(size).ok();
        let offer = bytes.map(|_bytes| QueuedTurn { line, _bytes });
        let queue = self.queue.lock();
        let sent = (queue.as_ref().zip(offer)).map(|(queue, offer)| queue.try_send(offer));
        if sent.is_none_or(|sent| sent.is_err()) {
            self.counters.count_drop(Dropped::ShadowQueueFull);
        }
    }

    /// Counts a turn of its share that cannot be replayed faithfully.
    pub fn skip(&self) {
        self.counters.count_drop(Dropped::ShadowSkipped);
    }

    /// Works on the queue for part of the time, and then waits only for calls that were already
    /// sent.
    pub async fn close(&self, within: Duration) {
        const LONGEST_CATCH_UP: Duration = Duration::from_secs(5);
        *self.queue.lock() = None;
        let catch_up = LONGEST_CATCH_UP.min(within / 4);
        let _ = timeout(catch_up, self.finished.raised()).await;
        self.halt.raise();
        // An idle worker needs a moment to finish, even if there is no time left to drain.
        let rest = (within - catch_up).max(Duration::from_millis(100));
        if timeout(rest, self.finished.raised()).await.is_err() {
            (self.notice)(
                "warning: the shadow's last calls were not answered in time, and stay charged to \
                 its budget; raise `drain_s` to wait for them."
                    .into(),
            );
        }
    }
}
