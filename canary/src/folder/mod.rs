//! The canary's folder. One proxy writes it through a [`Folder`], and anybody may read it through a
//! [`FolderReader`] at the same time.
//!
//! `names` lists its files, `rows` defines their contents, and `manifest` says which canary owns
//! them. `claim` locks the folder, and `disk` keeps each file whole. `feedback` parses a flag, and
//! `flags` saves it. `evidence` converts rows for the statistics.

mod claim;
pub mod disk;
pub mod evidence;
pub mod feedback;
pub mod flags;
pub mod manifest;
pub mod names;
pub mod read;
pub mod rows;

#[cfg(test)]
mod tests;

use std::io;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use reenact_plan::{Error, is_disk_full};
use serde::Serialize;

use self::claim::{Claim, Unclaimed, refuse_other_files};
use self::disk::Survives;
use self::feedback::FeedbackError;
use self::manifest::Manifest;
use self::names::{DROPS, FALL_BACK, MANIFEST};
use self::read::FolderReader;
use self::rows::{Drops, FallBack, Flag};
use crate::settings::Canary;

/// The folder of the canary that this process serves. Its clones share one lock.
///
/// Each file may have one writer at a time. Writes block, so they belong off the users' path.
#[derive(Clone, Debug)]
pub struct Folder(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    canary: Canary,
    stored: FolderReader,
    claim: Mutex<Claim>,
    /// What earlier processes dropped.
    earlier_drops: Drops,
    saved_drops: Mutex<Option<Drops>>,
    /// A share that is in force, and not yet in the manifest.
    unsaved_share: Mutex<Option<f64>>,
    warning: Option<String>,
}

impl Folder {
    /// Creates the folder, or resumes in it.
    ///
    /// A proxy that restarts must come up. So a full disk is only a [warning](Self::warning), and so
    /// is any failure to write where this canary has served before. Every later write tries again.
    /// Any other failure to write a new folder is a mistake in the canary's file.
    pub fn open(canary: &Canary) -> Result<Self, Error> {
        let (path, fresh) = (&canary.out, Manifest::new(canary, Timestamp::now()));
        let found = read::read_manifest(path)?;
        let manifest = match &found {
            Some(manifest) => {
                let (path, manifest) = (path.clone(), manifest.clone());
                FolderReader { path, manifest }.next_manifest(canary)?
            }
            None => refuse_other_files(canary).map(|()| fresh)?,
        };
        let stored = FolderReader {
            path: path.clone(),
            manifest,
        };
        let (mut claim, shown) = (Claim::default(), path.display());
        let warning = match claim.complete(canary, &stored) {
            Ok(()) => None,
            Err(Unclaimed::Taken(error)) => return Err(error),
            Err(Unclaimed::Unwritable(cause)) if found.is_some() || is_disk_full(&cause) => {
                Some(format!(
                    "cannot write {shown}: {cause}; calls are served, but nothing is kept \
                     until that is fixed"
                ))
            }
            Err(Unclaimed::Unwritable(cause)) => {
                let fix = "set `out` to a place that you can write to";
                let message = format!("cannot write {shown}: {cause}; {fix}");
                return Err(canary.file.error(&["out"], message));
            }
        };
        // Unreadable counts must not stop the proxy from starting.
        let (earlier_drops, warning) = match stored.drops() {
            Ok(drops) => (drops, warning),
            Err(_) => {
                let lost = format!("{shown}/{DROPS} cannot be read, so its counts begin again");
                (Drops::new(), warning.or(Some(lost)))
            }
        };
        let folder = Self(Arc::new(Shared {
            canary: canary.clone(),
            earlier_drops,
            stored,
            claim: Mutex::new(claim),
            saved_drops: Mutex::default(),
            unsaved_share: Mutex::default(),
            warning,
        }));
        // Writing the counts now reserves their space, in case the disk fills later.
        let _ = folder.save_drops(&Drops::new());
        Ok(folder)
    }

    /// What to tell the operator, if something was amiss at the start.
    pub fn warning(&self) -> Option<&str> {
        self.0.warning.as_deref()
    }

    pub fn path(&self) -> &Path {
        self.0.stored.path()
    }

    pub fn stored(&self) -> &FolderReader {
        &self.0.stored
    }

    /// Makes sure that this process holds the folder, trying again if an earlier claim failed.
    fn claim(&self) -> io::Result<()> {
        let claimed = self.0.claim.lock().complete(&self.0.canary, &self.0.stored);
        claimed.map_err(|unclaimed| match unclaimed {
            Unclaimed::Taken(error) => io::Error::other(error),
            Unclaimed::Unwritable(error) => error,
        })
    }

    /// Creates a subfolder that only its owner can read.
    pub fn create_inner(&self, name: &str) -> io::Result<()> {
        self.claim()?;
        disk::create_folder(&self.path().join(name))
    }

    /// Adds a row to one of its files, whole or not at all.
    pub fn append(&self, name: &str, row: &impl Serialize) -> io::Result<()> {
        self.append_line(name, serde_json::to_string(row)?)
    }

    /// Adds a line of JSON, given without its line end.
    pub fn append_line(&self, name: &str, line: String) -> io::Result<()> {
        self.append_lines(name, (line + "\n").as_bytes(), Survives::Kill)
    }

    fn append_lines(&self, name: &str, lines: &[u8], survives: Survives) -> io::Result<()> {
        self.claim()?;
        disk::append(&self.path().join(name), lines, survives)
    }

    /// Keeps what this process has dropped so far, added to what earlier ones did.
    pub fn save_drops(&self, since_start: &Drops) -> io::Result<()> {
        let mut drops = self.0.earlier_drops.clone();
        for (reason, &count) in since_start.iter().filter(|(_, count)| **count > 0) {
            let total = drops.entry(reason.clone()).or_default();
            *total = total.saturating_add(count);
        }
        let mut saved = self.0.saved_drops.lock();
        if saved.as_ref() != Some(&drops) {
            self.claim()?;
            disk::overwrite(&self.path().join(DROPS), &serde_json::to_vec(&drops)?)?;
            *saved = Some(drops);
        }
        Ok(())
    }

    /// Records that a new share is in force. If that fails, [`Self::save_share`] tries again.
    pub fn set_share(&self, share: f64) -> io::Result<()> {
        *self.0.unsaved_share.lock() = Some(share);
        self.save_share()
    }

    /// Writes the share in force, if the manifest lacks it.
    pub fn save_share(&self) -> io::Result<()> {
        let mut unsaved = self.0.unsaved_share.lock();
        if let Some(share) = *unsaved {
            self.claim()?;
            let mut manifest = self.0.stored.manifest.clone();
            manifest.split = manifest.split.map(|terms| terms.at(share));
            disk::replace(&self.path().join(MANIFEST), &manifest)?;
            *unsaved = None;
        }
        Ok(())
    }

    /// Marks that the incumbent serves everybody, across restarts too.
    pub fn mark_fall_back(&self, marker: &FallBack) -> io::Result<()> {
        self.claim()?;
        disk::replace(&self.path().join(FALL_BACK), marker)
    }

    /// Parses the body of a `POST /feedback` that arrived at `now`. It does no I/O.
    pub fn read_feedback(&self, body: &[u8], now: Timestamp) -> Result<Flag, FeedbackError> {
        let started = self.0.stored.manifest.started;
        feedback::read(&self.0.canary.key, started, body, now)
    }
}
