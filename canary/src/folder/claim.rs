//! Locks a folder for one process and prepares it. On a full disk this may take several tries.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

use reenact_plan::Error;
use reenact_runfolder::check_folder;

use super::disk::{self, DRAFT};
use super::names::{EVENTS, FLAGS, MANIFEST, TURNS};
use super::read::{self, FolderReader};
use crate::settings::Canary;

const LOCK: &str = "serve.lock";

/// The progress so far, so that a later try can resume.
#[derive(Debug, Default)]
pub struct Claim {
    lock: Option<File>,
    is_ready: bool,
}

pub enum Unclaimed {
    /// The folder belongs to another process or another canary.
    Taken(Error),
    Unwritable(io::Error),
}

impl From<io::Error> for Unclaimed {
    fn from(error: io::Error) -> Self {
        Self::Unwritable(error)
    }
}

impl Claim {
    pub fn complete(&mut self, canary: &Canary, stored: &FolderReader) -> Result<(), Unclaimed> {
        if self.is_ready {
            return Ok(());
        }
        let FolderReader { path, manifest } = stored;
        if self.lock.is_none() {
            disk::create_folder(path)?;
            self.lock = Some(take_lock(path)?);
        }
        // Another process may have had the folder since it was last read.
        let found = read::read_manifest(path).map_err(Unclaimed::Taken)?;
        let next = match &found {
            Some(found) => {
                let found = FolderReader {
                    path: path.clone(),
                    manifest: found.clone(),
                };
                (found.followed_by(canary, manifest.clone())).map_err(Unclaimed::Taken)?
            }
            None => manifest.clone(),
        };
        if found.as_ref() != Some(&next) {
            disk::replace(&path.join(MANIFEST), &next)?;
        }
        for name in [EVENTS, TURNS, FLAGS] {
            // A file that cannot be mended must not stop the others. Its own writes will fail.
            let file = disk::private().create(false).open(path.join(name));
            let _ = file.and_then(|mut file| disk::mend(&mut file));
        }
        self.is_ready = true;
        Ok(())
    }
}

fn take_lock(folder: &Path) -> Result<File, Unclaimed> {
    let file = disk::private().open(folder.join(LOCK))?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(Unclaimed::Taken(Error::bad_input(format!(
            "another `reenact canary serve` is using {}; stop it first, or give this one \
                 another `name` and `out`",
            folder.display()
        )))),
        // Some network file systems have no locks.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(file),
    }
}

/// Without a manifest, an `events.jsonl` in the folder is somebody else's log, and must be left
/// alone.
pub fn refuse_other_files(canary: &Canary) -> Result<(), Error> {
    check_folder(&canary.out, "`out`")?;
    let is_foreign = |entry: fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        // A new volume has `lost+found`, and a kill can leave the lock or a draft.
        let is_expected = [LOCK, "lost+found"].contains(&&*name) || name.ends_with(DRAFT);
        !is_expected && !name.starts_with('.')
    };
    let mut entries = fs::read_dir(&canary.out).into_iter().flatten().flatten();
    if !entries.any(is_foreign) {
        return Ok(());
    }
    let message = format!(
        "{} holds other files, and no {MANIFEST}; set `out` to a new or empty folder",
        canary.out.display()
    );
    Err(canary.file.error(&["out"], message))
}
