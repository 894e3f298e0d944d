//! The errors of every store.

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
