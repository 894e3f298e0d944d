//! The cache in a folder: a sled database, a lock, and a marker that tells if sled lost anything.

use std::{
    fs::{self, File, TryLockError},
    future::ready,
    io,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use crate::{
    CacheError, Entry, Key, Pending, Stats, Store,
    layout::{DAMAGED, DATABASE, LOCK, MARKER, MARKER_DRAFT, REPLACEMENT, SET_ASIDE},
    room::{self, Reserve},
};

const FORMAT: u32 = 1;
/// Shorter than any reply's key.
const GENERATION_KEY: &[u8] = b"generation";
const PAGE_CACHE_BYTES: u64 = 8 << 20;

/// sled answers some damage by quietly going back to an earlier state, after which every lost
/// reply would be bought again. So each flush is numbered, both inside sled and here.
#[derive(Serialize, Deserialize)]
struct Marker {
    format: u32,
    generation: u64,
}

/// The sole right to a cache folder. sled admits one process, so others wait for this.
#[derive(Debug)]
pub struct CacheLock {
    folder: PathBuf,
    _file: File,
}

impl CacheLock {
    /// Takes the lock, making the folder if need be. `None` means that another run has it.
    pub fn try_take(folder: &Path) -> Result<Option<Self>, CacheError> {
        let io_error = |error| CacheError::Io(folder.to_owned(), error);
        fs::create_dir_all(folder).map_err(io_error)?;
        let file = File::create(folder.join(LOCK)).map_err(io_error)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self {
                folder: folder.to_owned(),
                _file: file,
            })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(io_error(error)),
        }
    }

    /// Moves an unusable database out of the way, and says where to.
    fn set_aside(&self) -> Result<PathBuf, CacheError> {
        let mut names = (1..).map(|n| self.folder.join(format!("{SET_ASIDE}{n}")));
        let aside = names.find(|path| !path.exists()).unwrap_or_default();
        make_private_folder(&aside).map_err(|error| self.io(error))?;
        for name in [MARKER, DATABASE]
            .into_iter()
            .filter(|name| self.folder.join(name).exists())
        {
            fs::rename(self.folder.join(name), aside.join(name)).map_err(|error| self.io(error))?;
        }
        Ok(aside)
    }

    fn io(&self, error: io::Error) -> CacheError {
        CacheError::Io(self.folder.clone(), error)
    }

    fn damaged(&self, why: impl ToString) -> CacheError {
        // Damage that a run meets halfway must be known to the next, which rebuilds the cache.
        let _ = File::create(self.folder.join(DAMAGED));
        CacheError::Damaged(self.folder.clone(), why.to_string())
    }

    fn sled_error(&self, error: sled::Error) -> CacheError {
        use io::ErrorKind::{InvalidData, NotFound, UnexpectedEof};
        match error {
            sled::Error::Io(error)
                if !matches!(error.kind(), InvalidData | NotFound | UnexpectedEof) =>
            {
                self.io(error)
            }
            _ => self.damaged("its database cannot be read"),
        }
    }

    fn read_marker(&self) -> Result<Option<Marker>, CacheError> {
        match fs::read(self.folder.join(MARKER)) {
            Ok(bytes) => serde_json::from_slice(&bytes)
                .map_err(|_| self.damaged(format!("{MARKER} cannot be read"))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(self.io(error)),
        }
    }

    fn write_marker(&self, generation: u64) -> io::Result<()> {
        let draft = self.folder.join(MARKER_DRAFT);
        fs::write(
            &draft,
            serde_json::to_vec(&Marker {
                format: FORMAT,
                generation,
            })?,
        )?;
        fs::rename(draft, self.folder.join(MARKER))
    }

    fn open_checked(&self) -> Result<sled::Db, CacheError> {
        let marker = self.read_marker()?;
        if let Some(newer) = marker.as_ref().filter(|it| it.format > FORMAT) {
            return Err(CacheError::Newer(self.folder.clone(), newer.format));
        }
        if self.folder.join(DAMAGED).exists() {
            return Err(self.damaged("an earlier command could not read it"));
        }
        room::check_for_opening(&self.folder).map_err(|error| self.io(error))?;
        let Some(marker) = marker else {
            return self.open_unmarked();
        };
        let db = self.open_database(DATABASE)?;
        if self.generation(&db)? < marker.generation {
            return Err(self.damaged("replies that were stored are gone"));
        }
        Ok(db)
    }

    /// Makes a new cache under another name first, since sled cannot open one that a kill left half made.
    fn open_unmarked(&self) -> Result<sled::Db, CacheError> {
        if !self.folder.join(DATABASE).exists() {
            self.build_replacement(std::iter::empty(), 0)?;
            fs::rename(self.folder.join(REPLACEMENT), self.folder.join(DATABASE))
                .map_err(|error| self.io(error))?;
        }
        let db = self.open_database(DATABASE)?;
        self.write_marker(0).map_err(|error| self.io(error))?;
        Ok(db)
    }

    fn empty_replacement(&self) -> Result<sled::Db, CacheError> {
        let path = self.folder.join(REPLACEMENT);
        if path.exists() {
            fs::remove_dir_all(&path).map_err(|error| self.io(error))?;
        }
        self.open_database(REPLACEMENT)
    }

    fn build_replacement(
        &self,
        entries: impl Iterator<Item = Result<(sled::IVec, Entry), CacheError>>,
        generation: u64,
    ) -> Result<(), CacheError> {
        let db = self.empty_replacement()?;
        for entry in entries {
            let (key, entry) = entry?;
            db.insert(key, entry.to_bytes())
                .map_err(|error| self.sled_error(error))?;
        }
        self.seal(&db, generation)
    }

    fn open_database(&self, name: &str) -> Result<sled::Db, CacheError> {
        let path = self.folder.join(name);
        make_private_folder(&path).map_err(|error| self.io(error))?;
        let config = || {
            sled::Config::new()
                .path(&path)
                .cache_capacity(PAGE_CACHE_BYTES)
        };
        // sled's threads can hold its own lock for a moment after the last owner has let ours go.
        for _ in 0..200 {
            match std::panic::catch_unwind(|| config().open()) {
                Ok(Err(sled::Error::Io(error)))
                    if error.to_string().contains("could not acquire lock") =>
                {
                    std::thread::sleep(Duration::from_millis(10));
                }
                Ok(opened) => {
                    let db = opened.map_err(|error| self.sled_error(error))?;
                    restrict(&path.join("db"), 0o600).map_err(|error| self.io(error))?;
                    return Ok(db);
                }
                Err(_) => return Err(self.damaged("its database cannot be read")),
            }
        }
        Err(self.io(io::Error::other("another program has its database open")))
    }

    fn generation(&self, db: &sled::Db) -> Result<u64, CacheError> {
        let stored = db
            .get(GENERATION_KEY)
            .map_err(|error| self.sled_error(error))?;
        Ok(stored
            .and_then(|bytes| bytes.first_chunk().copied())
            .map_or(0, u64::from_le_bytes))
    }

    fn seal(&self, db: &sled::Db, generation: u64) -> Result<(), CacheError> {
        let sealed = db
            .insert(GENERATION_KEY, &generation.to_le_bytes())
            .and_then(|_| db.flush());
        sealed.map(drop).map_err(|error| self.sled_error(error))
    }

    fn decode(&self, bytes: &[u8]) -> Result<Entry, CacheError> {
        Entry::from_bytes(bytes).ok_or_else(|| self.damaged("a reply cannot be read"))
    }

    fn entries(
        &self,
        db: &sled::Db,
    ) -> impl Iterator<Item = Result<(sled::IVec, Entry), CacheError>> {
        db.iter()
            .filter(|item| !matches!(item, Ok((key, _)) if key == GENERATION_KEY))
            .map(|item| {
                let (key, bytes) = item.map_err(|error| self.sled_error(error))?;
                Ok((key, self.decode(&bytes)?))
            })
    }
}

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

    /// The same, but a damaged database gives way to a new one that `refill` has filled. It also
    /// says where the damaged one was moved to. Until all is done, the cache counts as damaged.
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
        let filled = refill(&new).and_then(|()| Ok(new.lock.seal(&new.db, 0)?));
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

    /// Stops a run while there is still room for the replies that it has paid for.
    fn check_reserve(&self) -> Result<(), CacheError> {
        self.reserve.check(&self.lock.folder)
    }
}

impl Store for DiskStore {
    fn get(&self, key: &Key) -> Pending<'_, Option<Entry>> {
        // A reply that is missing is about to be bought.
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
        self.lock.seal(&self.db, generation)?;
        self.lock
            .write_marker(generation)
            .map_err(|error| self.lock.io(error))
    }
}

/// Replies hold logged text, so only their owner may read them.
fn make_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)?;
    restrict(path, 0o700)
}

#[cfg(unix)]
fn restrict(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
fn restrict(_: &Path, _: u32) -> io::Result<()> {
    Ok(())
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
        store.reserve.least_free = |_| u64::MAX;
        let is_full = |error| matches!(error, CacheError::NearlyFull(..));
        assert!(store.add(&paid, &entry).await.is_err_and(is_full));
        assert_eq!(store.get(&paid).await.unwrap(), Some(entry));
        assert!(store.get(&unpaid).await.is_err_and(is_full));
    }
}
