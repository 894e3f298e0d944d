//! Model replies by content key.
//!
//! A [`Key`] is the hash of everything that makes a call what it is, its [`Draw`] included. A
//! [`Store`] maps keys to [`Entry`]s: [`DiskStore`] in a folder, for one process at a time, and
//! [`PostgresStore`] in a database, for many. A store is only an index: run folders are the record,
//! and can refill it. [`layout`] knows a cache's folder, and `room` whether its disk is full.
//!
//! Internal to Reenact: this API may change in any release.

mod disk;
mod entry;
mod key;
pub mod layout;
mod postgres;
mod room;
mod store;

pub use disk::{CacheLock, DiskStore};
pub use entry::Entry;
pub use key::{Draw, Key, KeyParts, Side};
pub use postgres::{Address, IfMissing, PostgresStore};
pub use store::{Claim, Hold, Pending, Refill, Stats, Store};

use std::{io, path::PathBuf};

/// Why a cache cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum CacheError {
    /// Its files are not what was written.
    #[error(
        "the cache {0} is damaged ({1}); no reply is lost: the next run, or \
         `reenact cache rebuild --cache {0}`, restores it from your run folders"
    )]
    Damaged(PathBuf, String),
    /// Its disk has less than this many bytes free.
    #[error("the disk of the cache {0} is nearly full; free some space, so that well over {free} KiB is left", free = .1 >> 10)]
    NearlyFull(PathBuf, u64),
    /// A later release wrote it.
    #[error(
        "the cache {0} has format {1}, which is newer than this Reenact; upgrade, or name another with --cache"
    )]
    Newer(PathBuf, u32),
    /// The system refused a read or a write.
    #[error("cannot use the cache {0}: {1}")]
    Io(PathBuf, #[source] io::Error),
    /// Its URL cannot be read.
    #[error("the cache's URL {0}")]
    Address(String),
    /// Its server cannot be reached, or refuses.
    #[error("cannot use the PostgreSQL cache {0}: {1}")]
    Unusable(String, String),
    /// Its server failed after it had been reached.
    #[error("the PostgreSQL cache {0} failed: {1}; the run folder keeps every reply received")]
    Lost(String, String),
}
