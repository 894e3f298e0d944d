//! The store in a folder, for one process at a time.

use std::fs::{self, File};
use std::future::ready;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::layout::{DAMAGED, DATABASE, REPLACEMENT};
use crate::space::Reserve;
use crate::{CacheError, CacheLock, Entry, Key, Pending, Stats, Store};

/// A [`Store`] in a folder.
#[derive(Debug)]
pub struct DiskStore {
    // Declared before the lock, so that it closes first.
    db: sled::Db,
    lock: CacheLock,
    unflushed: AtomicBool,
    reserve: Reserve,
}

impl DiskStore {
    /// Opens the locked folder's cache, making it if there is none.
    pub fn open(lock: CacheLock) -> Result<Self, CacheError> {
        Ok(Self::new(lock.open_checked()?, lock))
    }

    /// Like [`open`](Self::open), but replaces a damaged database with one that `refill` has
    /// filled, and says where the old one was moved. The cache counts as damaged until that is
    /// complete.
    pub fn open_or_rebuild<E: From<CacheError>>(
        lock: CacheLock,
        refill: impl FnOnce(&dyn Store) -> Result<(), E>,
    ) -> Result<(Self, Option<PathBuf>), E> {
        match lock.open_checked() {
            Err(CacheError::Damaged(..)) => {}
            opened => return Ok((Self::new(opened?, lock), None)),
        }
        let folder = lock.folder.clone();
        let io_error = |error| CacheError::Io(folder.clone(), error);
        File::create(folder.join(DAMAGED)).map_err(io_error)?;
        let new = Self::new(lock.empty_replacement()?, lock);
        let filled = refill(&new).and_then(|()| Ok(new.lock.commit(&new.db, 0)?));
        let Self { db, lock, .. } = new;
        drop(db);
        filled.inspect_err(|_| drop(fs::remove_dir_all(folder.join(REPLACEMENT))))?;
        let aside = lock.set_aside()?;
        fs::rename(folder.join(REPLACEMENT), folder.join(DATABASE))
            .and_then(|()| fs::remove_file(folder.join(DAMAGED)))
            .map_err(io_error)?;
        Ok((Self::open(lock)?, Some(aside)))
    }

    fn new(db: sled::Db, lock: CacheLock) -> Self {
        Self {
            db,
            lock,
            unflushed: AtomicBool::new(false),
            reserve: Reserve::new(),
        }
    }

    /// Reads every reply and counts them.
    pub fn stats(&self) -> Result<Stats, CacheError> {
        let disk_bytes = self
            .db
            .size_on_disk()
            .map_err(|error| self.lock.sled_error(error))?;
        let mut stats = Stats {
            disk_bytes,
            ..Stats::default()
        };
        for entry in self.lock.entries(&self.db) {
            let (_, Entry { body, time, .. }) = entry?;
            stats.replies += 1;
            stats.reply_bytes += body.len() as u64;
            stats.oldest = Some(stats.oldest.map_or(time, |oldest| oldest.min(time)));
            stats.newest = stats.newest.max(Some(time));
        }
        Ok(stats)
    }

    /// Drops the replies that arrived before `time`. The rest are copied to a new database, since
    /// sled does not give space back.
    pub fn prune(self, time: i64) -> Result<Self, CacheError> {
        let Self { db, lock, .. } = self;
        let kept = lock
            .entries(&db)
            .filter(|entry| !matches!(entry, Ok((_, entry)) if entry.time < time));
        lock.build_replacement(kept, lock.generation(&db)?)?;
        drop(db);
        let database = lock.folder.join(DATABASE);
        fs::remove_dir_all(&database)
            .and_then(|()| fs::rename(lock.folder.join(REPLACEMENT), &database))
            .map_err(|error| lock.io(error))?;
        Self::open(lock)
    }

    fn read(&self, key: &Key) -> Result<Option<Entry>, CacheError> {
        let bytes = self
            .db
            .get(key.as_bytes())
            .map_err(|error| self.lock.sled_error(error))?;
        bytes.map(|bytes| self.lock.decode(&bytes)).transpose()
    }

    fn write(&self, key: &Key, entry: &Entry) -> Result<bool, CacheError> {
        let swap = self
            .db
            .compare_and_swap(key.as_bytes(), None::<&[u8]>, Some(entry.to_bytes()));
        let added = swap.map_err(|error| self.lock.sled_error(error))?.is_ok();
        self.unflushed.fetch_or(added, Ordering::Relaxed);
        Ok(added)
    }

    /// Stops a run while the disk still has space for the replies that it has paid for.
    fn check_reserve(&self) -> Result<(), CacheError> {
        self.reserve.check(&self.lock.folder)
    }
}

impl Store for DiskStore {
    fn get(&self, key: &Key) -> Pending<'_, Option<Entry>> {
        // A missing reply is about to be paid for, so there must be space to store it.
        Box::pin(ready(match self.read(key) {
            Ok(None) => self.check_reserve().map(|()| None),
            found => found,
        }))
    }

    fn add(&self, key: &Key, entry: &Entry) -> Pending<'_, bool> {
        let added = self.write(key, entry);
        Box::pin(ready(
            added.and_then(|added| self.check_reserve().map(|()| added)),
        ))
    }

    fn restore(&self, replies: Vec<(Key, Entry)>) -> Result<u64, CacheError> {
        (replies.iter())
            .map(|(key, entry)| self.write(key, entry).map(u64::from))
            .sum()
    }

    fn flush(&self) -> Result<(), CacheError> {
        if !self.unflushed.swap(false, Ordering::Relaxed) {
            return Ok(());
        }
        let generation = self.lock.generation(&self.db)?.saturating_add(1);
        self.lock.commit(&self.db, generation)?;
        self.lock
            .write_marker(generation)
            .map_err(|error| self.lock.io(error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Draw, KeyParts};

    #[tokio::test]
    async fn a_nearly_full_disk_keeps_and_serves_paid_replies_and_lets_none_be_bought() {
        let [paid, unpaid] = [0, 1].map(|repeat| {
            Key::new(KeyParts {
                api: "a",
                endpoint: "e",
                body: b"{}",
                draw: &Draw::Instrument { repeat, attempt: 0 },
                fresh: None,
            })
        });
        let entry = Entry {
            body: "{}".into(),
            latency_us: None,
            time: 0,
        };
        let folder = tempfile::tempdir().unwrap();
        let lock = CacheLock::try_take(folder.path()).unwrap().unwrap();
        let mut store = DiskStore::open(lock).unwrap();
        store.reserve.min_free = |_| u64::MAX;
        let is_full = |error| matches!(error, CacheError::NearlyFull(..));
        assert!(store.add(&paid, &entry).await.is_err_and(is_full));
        assert_eq!(store.get(&paid).await.unwrap(), Some(entry));
        assert!(store.get(&unpaid).await.is_err_and(is_full));
    }
}
