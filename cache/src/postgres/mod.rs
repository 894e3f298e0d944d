//! The cache in PostgreSQL, which many processes share.
//!
//! The connection has a thread of its own, so that a busy caller is never taken for a silent
//! server, and a claim is let go as soon as it is dropped.

mod address;
mod schema;
mod session;
mod tls;

use std::{
    sync::{Arc, OnceLock, mpsc},
    time::Duration,
};

use tokio::{
    runtime::{Builder, Handle, Runtime},
    sync::Semaphore,
    time::timeout,
};

pub use self::address::Address;
use self::session::{Fault, Session};
use crate::{CacheError, Claim, Entry, Hold, Key, Pending, Stats, Store};

/// Requests on the wire at once. The rest wait here, where the server's time is not running.
const PIPELINE: usize = 64;
const ENDED: &str = "its connection has ended";

/// What to do with a database that has no cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfMissing {
    /// Make the tables.
    Create,
    /// Leave it as it is, and fail.
    Refuse,
}

/// A [`Store`] in a PostgreSQL database. After one failure it refuses everything, since its claims
/// may be gone.
pub struct PostgresStore {
    link: Arc<Link>,
    thread: Thread,
}

/// A runtime that may be dropped inside another.
struct Thread {
    handle: Handle,
    runtime: Option<Runtime>,
}

impl Thread {
    fn start() -> std::io::Result<Self> {
        let runtime = (Builder::new_multi_thread().worker_threads(1))
            .enable_all()
            .build()?;
        Ok(Self {
            handle: runtime.handle().clone(),
            runtime: Some(runtime),
        })
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

struct Link {
    session: Session,
    name: String,
    patience: Duration,
    pipeline: Semaphore,
    failure: OnceLock<String>,
}

impl Link {
    /// Runs a request in its turn, unless the server has failed or is too slow.
    async fn ask<T>(
        &self,
        request: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, CacheError> {
        let _turn = self.pipeline.acquire().await;
        if let Some(why) = self.failure.get() {
            return Err(self.lost(Fault(why.clone())));
        }
        let answer = timeout(self.patience, request).await;
        (answer.unwrap_or_else(|_| Err(Fault(silence(self.patience)))))
            .map_err(|fault| self.lost(fault))
    }

    fn lost(&self, Fault(why): Fault) -> CacheError {
        CacheError::Lost(self.name.clone(), self.failure.get_or_init(|| why).clone())
    }
}

fn silence(patience: Duration) -> String {
    format!("the server did not answer in {} s", patience.as_secs())
}

impl PostgresStore {
    /// Connects, and brings the tables up to date.
    pub async fn connect(address: Address, if_missing: IfMissing) -> Result<Self, CacheError> {
        let (name, patience) = (address.name.clone(), address.patience);
        let unusable = |why: String| CacheError::Unusable(name.clone(), why);
        let thread = Thread::start().map_err(|error| unusable(error.to_string()))?;
        let opening = async move { timeout(patience, Session::open(&address, if_missing)).await };
        let session = (thread.handle.spawn(opening).await)
            .map_err(|_| unusable(ENDED.to_owned()))?
            .map_err(|_| unusable(silence(patience)))??;
        let link = Arc::new(Link {
            session,
            name,
            patience,
            pipeline: Semaphore::new(PIPELINE),
            failure: OnceLock::new(),
        });
        Ok(Self { link, thread })
    }

    /// Counts the replies, however long that takes.
    pub async fn stats(&self) -> Result<Stats, CacheError> {
        let stats = self.link.session.stats().await;
        stats.map_err(|error| self.unusable(error.into()))
    }

    /// Drops the replies that arrived before `time`, however long that takes, and counts them.
    pub async fn prune(&self, time: i64) -> Result<u64, CacheError> {
        let pruned = self.link.session.prune(time).await;
        pruned.map_err(|error| self.unusable(error.into()))
    }

    fn unusable(&self, Fault(why): Fault) -> CacheError {
        CacheError::Unusable(self.link.name.clone(), why)
    }

    fn ended(&self) -> CacheError {
        self.link.lost(Fault(ENDED.to_owned()))
    }

    fn spawn<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, CacheError>> + Send + 'static,
    ) -> Pending<'_, T> {
        let task = self.thread.handle.spawn(work);
        Box::pin(async move { task.await.map_err(|_| self.ended())? })
    }
}

/// Lets the key go when it is dropped.
fn hold(link: Arc<Link>, key: Key) -> Hold {
    let thread = Handle::current();
    let release = move || {
        // A failure is kept by the link, for the next request to report.
        thread.spawn(async move { link.ask(link.session.release(key)).await });
    };
    Hold {
        release: Some(Box::new(release)),
    }
}

impl Store for PostgresStore {
    fn get(&self, &key: &Key) -> Pending<'_, Option<Entry>> {
        let link = self.link.clone();
        self.spawn(async move { link.ask(link.session.get(key)).await })
    }

    fn add(&self, key: &Key, entry: &Entry) -> Pending<'_, bool> {
        let (link, reply) = (self.link.clone(), [(*key, entry.clone())]);
        self.spawn(async move {
            let adding = async { Ok(link.session.add(&reply).await? == 1) };
            link.ask(adding).await
        })
    }

    fn claim(&self, &key: &Key) -> Pending<'_, Claim> {
        let link = self.link.clone();
        self.spawn(async move {
            let claiming = async {
                let hold = (link.session.claim(key).await?).then(|| hold(link.clone(), key));
                let is_in_batch = link.session.is_in_batch(key).await?;
                // Read after claiming, since the last holder stored its reply before it let go.
                Ok(match (link.session.get(key).await?, hold) {
                    (Some(entry), _) => Claim::Stored(entry),
                    (None, _) if is_in_batch => Claim::InBatch,
                    (None, Some(hold)) => Claim::Ours(hold),
                    (None, None) => Claim::Theirs,
                })
            };
            link.ask(claiming).await
        })
    }

    fn claim_batch(&self, tag: &str, keys: Vec<Key>) -> Pending<'_, bool> {
        let (link, tag) = (self.link.clone(), tag.to_owned());
        self.spawn(async move { link.ask(link.session.claim_batch(&tag, &keys)).await })
    }

    fn release_batch(&self, tag: &str) -> Pending<'_, ()> {
        let (link, tag) = (self.link.clone(), tag.to_owned());
        self.spawn(async move { link.ask(link.session.release_batch(&tag)).await })
    }

    fn restore(&self, replies: Vec<(Key, Entry)>) -> Result<u64, CacheError> {
        let (link, (sender, receiver)) = (self.link.clone(), mpsc::channel());
        let restoring = async move { sender.send(link.ask(link.session.restore(replies)).await) };
        self.thread.handle.spawn(restoring);
        receiver.recv().map_err(|_| self.ended())?
    }

    /// Every reply was committed as it was added.
    fn flush(&self) -> Result<(), CacheError> {
        Ok(())
    }
}
