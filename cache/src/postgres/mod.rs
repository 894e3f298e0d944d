//! The cache in PostgreSQL, which many processes share.
//!
//! The connection has its own thread. A busy caller therefore cannot cause a timeout, and a claim
//! is released as soon as it is dropped.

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
pub use self::session::IfMissing;
use self::session::{ServerError, Session};
use crate::{CacheError, Claim, Entry, Hold, Key, Pending, Stats, Store};

/// The most requests sent at once. The others wait before their time limit starts.
const MAX_IN_FLIGHT: usize = 64;
const ENDED: &str = "its connection has ended";

/// A [`Store`] in a PostgreSQL database. After one failure it refuses everything, since its claims
/// may be gone.
pub struct PostgresStore {
    connection: Arc<Connection>,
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

struct Connection {
    session: Session,
    name: String,
    time_limit: Duration,
    in_flight: Semaphore,
    failure: OnceLock<String>,
}

impl Connection {
    /// Runs a request within the time limit, unless an earlier one has failed.
    async fn run<T>(
        &self,
        request: impl Future<Output = Result<T, ServerError>>,
    ) -> Result<T, CacheError> {
        let _permit = self.in_flight.acquire().await;
        if let Some(why) = self.failure.get() {
            return Err(self.lost(ServerError(why.clone())));
        }
        let answer = timeout(self.time_limit, request).await;
        (answer.unwrap_or_else(|_| Err(ServerError(timeout_message(self.time_limit)))))
            .map_err(|error| self.lost(error))
    }

    fn lost(&self, ServerError(why): ServerError) -> CacheError {
        CacheError::Lost(self.name.clone(), self.failure.get_or_init(|| why).clone())
    }
}

fn timeout_message(time_limit: Duration) -> String {
    format!("the server did not answer in {} s", time_limit.as_secs())
}

impl PostgresStore {
    /// Connects, and brings the tables up to date.
    pub async fn connect(address: Address, if_missing: IfMissing) -> Result<Self, CacheError> {
        let (name, time_limit) = (address.name.clone(), address.time_limit);
        let unusable = |why: String| CacheError::Unusable(name.clone(), why);
        let thread = Thread::start().map_err(|error| unusable(error.to_string()))?;
        let opening = async move { timeout(time_limit, Session::open(&address, if_missing)).await };
        let session = (thread.handle.spawn(opening).await)
            .map_err(|_| unusable(ENDED.to_owned()))?
            .map_err(|_| unusable(timeout_message(time_limit)))??;
        let connection = Arc::new(Connection {
            session,
            name,
            time_limit,
            in_flight: Semaphore::new(MAX_IN_FLIGHT),
            failure: OnceLock::new(),
        });
        Ok(Self { connection, thread })
    }

    /// Counts the replies, however long that takes.
    pub async fn stats(&self) -> Result<Stats, CacheError> {
        let stats = self.connection.session.stats().await;
        stats.map_err(|error| self.unusable(error.into()))
    }

    /// Drops the replies that arrived before `time`, however long that takes, and counts them.
    pub async fn prune(&self, time: i64) -> Result<u64, CacheError> {
        let pruned = self.connection.session.prune(time).await;
        pruned.map_err(|error| self.unusable(error.into()))
    }

    fn unusable(&self, ServerError(why): ServerError) -> CacheError {
        CacheError::Unusable(self.connection.name.clone(), why)
    }

    fn ended(&self) -> CacheError {
        self.connection.lost(ServerError(ENDED.to_owned()))
    }

    fn spawn<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, CacheError>> + Send + 'static,
    ) -> Pending<'_, T> {
        let task = self.thread.handle.spawn(work);
        Box::pin(async move { task.await.map_err(|_| self.ended())? })
    }
}

/// A guard that releases the key when it is dropped.
fn hold(connection: Arc<Connection>, key: Key) -> Hold {
    let thread = Handle::current();
    let release = move || {
        // The connection remembers a failure, and the next request reports it.
        thread.spawn(async move { connection.run(connection.session.release(key)).await });
    };
    Hold {
        release: Some(Box::new(release)),
    }
}

impl Store for PostgresStore {
    fn get(&self, &key: &Key) -> Pending<'_, Option<Entry>> {
        let connection = self.connection.clone();
        self.spawn(async move { connection.run(connection.session.get(key)).await })
    }

    fn add(&self, key: &Key, entry: &Entry) -> Pending<'_, bool> {
        let (connection, reply) = (self.connection.clone(), [(*key, entry.clone())]);
        self.spawn(async move {
            let adding = async { Ok(connection.session.add(&reply).await? == 1) };
            connection.run(adding).await
        })
    }

    fn claim(&self, &key: &Key) -> Pending<'_, Claim> {
        let connection = self.connection.clone();
        self.spawn(async move {
            let claiming = async {
                let hold =
                    (connection.session.claim(key).await?).then(|| hold(connection.clone(), key));
                let is_in_batch = connection.session.is_in_batch(key).await?;
                // This is read after claiming, since the last holder stored its reply before
                // releasing the key.
                Ok(match (connection.session.get(key).await?, hold) {
                    (Some(entry), _) => Claim::Stored(entry),
                    (None, _) if is_in_batch => Claim::InBatch,
                    (None, Some(hold)) => Claim::Ours(hold),
                    (None, None) => Claim::Theirs,
                })
            };
            connection.run(claiming).await
        })
    }

    fn claim_batch(&self, tag: &str, keys: Vec<Key>) -> Pending<'_, bool> {
        let (connection, tag) = (self.connection.clone(), tag.to_owned());
        self.spawn(async move {
            connection
                .run(connection.session.claim_batch(&tag, &keys))
                .await
        })
    }

    fn release_batch(&self, tag: &str) -> Pending<'_, ()> {
        let (connection, tag) = (self.connection.clone(), tag.to_owned());
        self.spawn(async move { connection.run(connection.session.release_batch(&tag)).await })
    }

    fn restore(&self, replies: Vec<(Key, Entry)>) -> Result<u64, CacheError> {
        let (connection, (sender, receiver)) = (self.connection.clone(), mpsc::channel());
        let restoring =
            async move { sender.send(connection.run(connection.session.restore(replies)).await) };
        self.thread.handle.spawn(restoring);
        receiver.recv().map_err(|_| self.ended())?
    }

    /// Every reply was committed as it was added.
    fn flush(&self) -> Result<(), CacheError> {
        Ok(())
    }
}
