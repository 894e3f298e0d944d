//! The interface that both stores implement.

use std::future::ready;
use std::pin::Pin;

use crate::{CacheError, Entry, Key};

/// A store's answer, which may have to cross a network.
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T, CacheError>> + Send + 'a>>;

/// Somewhere that replies are kept.
pub trait Store: Send + Sync {
    /// The reply stored under `key`.
    fn get(&self, key: &Key) -> Pending<'_, Option<Entry>>;

    /// Stores a reply unless the key has one, so that what was once reported never changes.
    /// Says whether it was new.
    fn add(&self, key: &Key, entry: &Entry) -> Pending<'_, bool>;

    /// Asks for the exclusive right to pay for a reply that [`get`](Self::get) did not find. It
    /// does not wait for another holder. A store that admits one process always grants it.
    fn claim(&self, _key: &Key) -> Pending<'_, Claim> {
        Box::pin(ready(Ok(Claim::Ours(Hold::default()))))
    }

    /// Records that these calls are in the batch with this tag, even after this process ends. It
    /// gives false if any of them is stored, claimed, or in another open batch.
    fn claim_batch(&self, _tag: &str, _keys: Vec<Key>) -> Pending<'_, bool> {
        Box::pin(ready(Ok(true)))
    }

    /// Forgets that batch. One that is never released is forgotten after two days.
    fn release_batch(&self, _tag: &str) -> Pending<'_, ()> {
        Box::pin(ready(Ok(())))
    }

    /// Adds many replies, and counts the new ones. It blocks, as does reading the journal that
    /// they come from, so it is for before the first call.
    fn restore(&self, replies: Vec<(Key, Entry)>) -> Result<u64, CacheError>;

    /// Makes everything stored so far durable.
    fn flush(&self) -> Result<(), CacheError>;
}

/// Who is to buy a reply.
pub enum Claim {
    /// This process, which should drop the hold only once the reply is stored.
    Ours(Hold),
    /// Another process is buying it.
    Theirs,
    /// Another run has it in an open batch.
    InBatch,
    /// The reply was stored in the meantime.
    Stored(Entry),
}

/// Keeps other processes from buying a reply, until it is dropped or its process ends.
#[derive(Default)]
pub struct Hold {
    pub(crate) release: Option<Box<dyn FnOnce() + Send + Sync>>,
}

impl Drop for Hold {
    fn drop(&mut self) {
        if let Some(release) = self.release.take() {
            release();
        }
    }
}

/// What a cache holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    pub replies: u64,
    /// Their bodies' size.
    pub reply_bytes: u64,
    /// The database's size.
    pub disk_bytes: u64,
    /// When the first arrived, in seconds since 1970.
    pub oldest: Option<i64>,
    /// When the last arrived.
    pub newest: Option<i64>,
}

/// Adds a stream of replies to a store, in chunks.
pub struct Refill<'a> {
    store: &'a dyn Store,
    chunk: Vec<(Key, Entry)>,
    chunk_bytes: usize,
    restored: Result<u64, CacheError>,
}

impl<'a> Refill<'a> {
    const CHUNK_BYTES: usize = 512 << 10;

    pub fn new(store: &'a dyn Store) -> Self {
        Self {
            store,
            chunk: Vec::new(),
            chunk_bytes: 0,
            restored: Ok(0),
        }
    }

    /// Takes a reply. A failure is kept for [`finish`](Self::finish).
    pub fn push(&mut self, key: Key, entry: Entry) {
        self.chunk_bytes += size_of::<(Key, Entry)>() + entry.body.len();
        self.chunk.push((key, entry));
        if self.chunk_bytes >= Self::CHUNK_BYTES {
            self.store_chunk();
        }
    }

    /// Stores the rest, and counts the replies that the store lacked.
    pub fn finish(mut self) -> Result<u64, CacheError> {
        self.store_chunk();
        self.restored
    }

    fn store_chunk(&mut self) {
        let chunk = std::mem::take(&mut self.chunk);
        self.chunk_bytes = 0;
        if let Ok(before) = self.restored
            && !chunk.is_empty()
        {
            self.restored = self.store.restore(chunk).map(|new| before + new);
        }
    }
}
