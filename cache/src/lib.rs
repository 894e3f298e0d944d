//! Model replies by content key.
//!
//! A [`Key`] is the hash of everything that makes a call what it is, its [`Draw`] included. A
//! [`Store`] maps keys to [`Entry`]s, and [`DiskStore`] is the one kept in a folder. A store is
//! only an index: run folders are the record, and can refill it.
//!
//! Internal to Reenact: this API may change in any release.

mod disk;
mod entry;
mod key;

pub use disk::{CacheLock, DiskStore, Stats};
pub use entry::Entry;
pub use key::{Draw, Key, KeyParts, Side};

use std::{io, path::PathBuf};

/// Somewhere that replies are kept.
pub trait Store: Send + Sync {
    /// The reply stored under `key`.
    fn get(&self, key: &Key) -> Result<Option<Entry>, CacheError>;

    /// Stores a reply unless the key has one, so that what was once reported never changes.
    /// Says whether it was new.
    fn add(&self, key: &Key, entry: &Entry) -> Result<bool, CacheError>;

    /// Makes everything stored so far durable.
    fn flush(&self) -> Result<(), CacheError>;
}

/// Why a cache cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum CacheError {
    /// Its files are not what was written.
    #[error(
        "the cache {0} is damaged ({1}); no reply is lost: `reenact cache rebuild --cache {0}` \
         restores it from your run folders"
    )]
    Damaged(PathBuf, String),
    /// A later release wrote it.
    #[error(
        "the cache {0} has format {1}, which is newer than this Reenact; upgrade, or name another with --cache"
    )]
    Newer(PathBuf, u32),
    /// The system refused a read or a write.
    #[error("cannot use the cache {0}: {1}")]
    Io(PathBuf, #[source] io::Error),
}
