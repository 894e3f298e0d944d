//! Checks that a cache's disk has free space.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::Path,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use fs2::FileExt;

use crate::{
    CacheError,
    layout::{DATABASE, SPACE_TEST},
};

/// A run cannot write more than a small part of the reserve in this time.
const CHECK_INTERVAL: Duration = Duration::from_millis(5);

/// Keeps space for the replies that are in flight when a run stops. The run's journal is usually on
/// the same disk.
#[derive(Debug)]
pub(crate) struct Reserve {
    /// The bytes to leave free on a disk of this size.
    pub min_free: fn(u64) -> u64,
    /// An unnamed file that is freed if another program suddenly fills the disk.
    held: Mutex<Option<File>>,
    /// When the disk last had enough space.
    passed: Mutex<Option<Instant>>,
}

impl Reserve {
    pub fn new() -> Self {
        Self {
            min_free: |disk_bytes| (disk_bytes / 4).min(32 << 20),
            held: Mutex::default(),
            passed: Mutex::default(),
        }
    }

    /// Fails when too little space is free. It passes if the disk reports no figures.
    pub fn check(&self, folder: &Path) -> Result<(), CacheError> {
        let mut passed = self.passed.lock().unwrap_or_else(PoisonError::into_inner);
        if passed.is_some_and(|at| at.elapsed() < CHECK_INTERVAL) {
            return Ok(());
        }
        let Ok(disk) = fs2::statvfs(folder) else {
            return Ok(());
        };
        let least = (self.min_free)(disk.total_space());
        let mut held = self.held.lock().unwrap_or_else(PoisonError::into_inner);
        if disk.available_space() < least {
            *held = None;
            return Err(CacheError::NearlyFull(folder.to_owned(), least));
        }
        if held.is_none() {
            let file = tempfile::tempfile_in(folder).ok();
            *held = file.inspect(|file| drop(FileExt::allocate(file, (least / 2).min(4 << 20))));
        }
        *passed = Some(Instant::now());
        Ok(())
    }
}

/// sled rewrites its index on opening, and is ruined if that is cut short. A test write of about
/// that size also finds quotas, which the disk's figures do not show.
pub(crate) fn check_for_opening(folder: &Path) -> io::Result<()> {
    let Ok(database) = fs::metadata(folder.join(DATABASE).join("db")) else {
        return Ok(());
    };
    let bytes = (64 << 10) + (database.len() / 100).min(16 << 20);
    let path = folder.join(SPACE_TEST);
    let written = File::create(&path).and_then(|mut file| {
        io::copy(&mut io::repeat(0x5a).take(bytes), &mut file)?;
        // A network file system may report a full disk only now.
        file.sync_data()
    });
    let _ = fs::remove_file(path);
    written
}
