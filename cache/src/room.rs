//! Whether a cache's disk has room.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::Path,
    sync::{Mutex, PoisonError},
};

use fs2::FileExt;

use crate::{
    CacheError,
    layout::{DATABASE, ROOM_TEST},
};

/// Keeps room for the replies that are in flight when a run stops. The run's journal is usually on
/// the cache's disk.
#[derive(Debug)]
pub(crate) struct Reserve {
    /// The bytes to leave free on a disk of this size.
    pub least_free: fn(u64) -> u64,
    /// A nameless file whose space is given back, in case another program fills the disk at once.
    held: Mutex<Option<File>>,
}

impl Reserve {
    pub fn new() -> Self {
        Self {
            least_free: |disk_bytes| (disk_bytes / 4).min(32 << 20),
            held: Mutex::default(),
        }
    }

    /// Fails once too little is free. A disk that gives no figures is tried.
    pub fn check(&self, folder: &Path) -> Result<(), CacheError> {
        let Ok(disk) = fs2::statvfs(folder) else {
            return Ok(());
        };
        let least = (self.least_free)(disk.total_space());
        let mut held = self.held.lock().unwrap_or_else(PoisonError::into_inner);
        if disk.available_space() < least {
            *held = None;
            return Err(CacheError::NearlyFull(folder.to_owned(), least));
        }
        if held.is_none() {
            let file = tempfile::tempfile_in(folder).ok();
            *held = file.inspect(|it| drop(FileExt::allocate(it, (least / 2).min(4 << 20))));
        }
        Ok(())
    }
}

/// sled rewrites its index as it opens, and cannot open again if that is cut short. A real write
/// of about that size meets a quota too, which the disk's figures do not show.
pub(crate) fn check_for_opening(folder: &Path) -> io::Result<()> {
    let Ok(database) = fs::metadata(folder.join(DATABASE).join("db")) else {
        return Ok(());
    };
    let bytes = (64 << 10) + (database.len() / 100).min(16 << 20);
    let path = folder.join(ROOM_TEST);
    let written = File::create(&path).and_then(|mut file| {
        io::copy(&mut io::repeat(0x5a).take(bytes), &mut file)?;
        // A network file system may report a full disk only now.
        file.sync_data()
    });
    let _ = fs::remove_file(path);
    written
}
