//! Stops storing text when the disk is nearly full, so that flags and turns still fit, and warns the
//! operator.

use std::cell::Cell;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::notice::Notice;

/// How long before a warning is repeated.
const REMINDER: Duration = Duration::from_secs(3600);

/// The bytes that text must leave free on a disk of this size.
pub fn usual_reserve(disk_bytes: u64) -> u64 {
    (disk_bytes / 10).min(256 << 20)
}

pub struct DiskSpace {
    folder: PathBuf,
    reserve: fn(u64) -> u64,
    notice: Notice,
    told_low: Cell<Option<Instant>>,
    told_failed: Cell<Option<Instant>>,
}

impl DiskSpace {
    /// It warns at once if the disk is low already.
    pub fn new(folder: PathBuf, reserve: fn(u64) -> u64, notice: Notice) -> Self {
        let disk_space = Self {
            folder,
            reserve,
            notice,
            told_low: Cell::default(),
            told_failed: Cell::default(),
        };
        disk_space.admits_text(0);
        disk_space
    }

    /// Whether this much text may be written. If the free space is unknown, it may.
    pub fn admits_text(&self, bytes: usize) -> bool {
        let Ok(disk) = fs2::statvfs(&self.folder) else {
            return true;
        };
        let (free, size) = (disk.available_space(), disk.total_space());
        if size == 0 || free.saturating_sub(bytes as u64) >= (self.reserve)(size) {
            return true;
        }
        if is_due(&self.told_low) {
            (self.notice)(format!(
                "warning: the disk of {} is nearly full ({} MiB free), so events are not kept; \
                 calls are served, and what is left goes to flags and turns. Make room, or move \
                 events.jsonl away.",
                self.folder.display(),
                free >> 20
            ));
        }
        false
    }

    pub fn failed(&self, file: &str, cause: &io::Error) {
        if is_due(&self.told_failed) {
            (self.notice)(format!(
                "warning: cannot write {}: {cause}; calls are served, and /metrics counts what is \
                 lost until that is fixed.",
                self.folder.join(file).display()
            ));
        }
    }
}

fn is_due(told: &Cell<Option<Instant>>) -> bool {
    let is_due = told.get().is_none_or(|told| told.elapsed() >= REMINDER);
    if is_due {
        told.set(Some(Instant::now()));
    }
    is_due
}
