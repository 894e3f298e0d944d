//! A locked cache folder: opens its sled database, and checks that sled has lost nothing.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::layout::{DAMAGED, DATABASE, LOCK, MARKER, MARKER_DRAFT, REPLACEMENT, SET_ASIDE};
use crate::{CacheError, Entry, space};

const FORMAT: u32 = 1;
/// This is shorter than any reply's key, so the two cannot clash.
const GENERATION_KEY: &[u8] = b"generation";
const PAGE_CACHE_BYTES: u64 = 8 << 20;

/// sled recovers from some damage by silently going back to an earlier state, and every lost reply
/// would then be paid for again. To detect that, each flush is numbered both in sled and in this
/// file.
#[derive(Serialize, Deserialize)]
struct Marker {
    format: u32,
    generation: u64,
}

/// Exclusive access to a cache folder. sled admits only one process, so others wait for this.
#[derive(Debug)]
pub struct CacheLock {
    pub(crate) folder: PathBuf,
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
    pub(crate) fn set_aside(&self) -> Result<PathBuf, CacheError> {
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

    pub(crate) fn io(&self, error: io::Error) -> CacheError {
        CacheError::Io(self.folder.clone(), error)
    }

    fn damaged(&self, why: impl ToString) -> CacheError {
        // The file tells the next run to rebuild the cache.
        let _ = File::create(self.folder.join(DAMAGED));
        CacheError::Damaged(self.folder.clone(), why.to_string())
    }

    pub(crate) fn sled_error(&self, error: sled::Error) -> CacheError {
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

    pub(crate) fn write_marker(&self, generation: u64) -> io::Result<()> {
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

    pub(crate) fn open_checked(&self) -> Result<sled::Db, CacheError> {
        let marker = self.read_marker()?;
        if let Some(newer) = marker.as_ref().filter(|marker| marker.format > FORMAT) {
            return Err(CacheError::Newer(self.folder.clone(), newer.format));
        }
        if self.folder.join(DAMAGED).exists() {
            return Err(self.damaged("an earlier command could not read it"));
        }
        space::check_for_opening(&self.folder).map_err(|error| self.io(error))?;
        let Some(marker) = marker else {
            return self.open_unmarked();
        };
        let db = self.open_database(DATABASE)?;
        if self.generation(&db)? < marker.generation {
            return Err(self.damaged("replies that were stored are gone"));
        }
        Ok(db)
    }

    /// Creates a new database under another name first, since sled cannot open a half-written one.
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

    pub(crate) fn empty_replacement(&self) -> Result<sled::Db, CacheError> {
        let path = self.folder.join(REPLACEMENT);
        if path.exists() {
            fs::remove_dir_all(&path).map_err(|error| self.io(error))?;
        }
        self.open_database(REPLACEMENT)
    }

    pub(crate) fn build_replacement(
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
        self.commit(&db, generation)
    }

    fn open_database(&self, name: &str) -> Result<sled::Db, CacheError> {
        let path = self.folder.join(name);
        make_private_folder(&path).map_err(|error| self.io(error))?;
        let config = || {
            sled::Config::new()
                .path(&path)
                .cache_capacity(PAGE_CACHE_BYTES)
        };
        // sled's threads can keep its own lock for a moment after the last owner has released ours.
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

    pub(crate) fn generation(&self, db: &sled::Db) -> Result<u64, CacheError> {
        let stored = db
            .get(GENERATION_KEY)
            .map_err(|error| self.sled_error(error))?;
        Ok(stored
            .and_then(|bytes| bytes.first_chunk().copied())
            .map_or(0, u64::from_le_bytes))
    }

    pub(crate) fn commit(&self, db: &sled::Db, generation: u64) -> Result<(), CacheError> {
        let committed = db
            .insert(GENERATION_KEY, &generation.to_le_bytes())
            .and_then(|_| db.flush());
        committed.map(drop).map_err(|error| self.sled_error(error))
    }

    pub(crate) fn decode(&self, bytes: &[u8]) -> Result<Entry, CacheError> {
        Entry::from_bytes(bytes).ok_or_else(|| self.damaged("a reply cannot be read"))
    }

    pub(crate) fn entries(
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
