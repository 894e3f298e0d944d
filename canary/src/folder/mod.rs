//! The canary's folder. One proxy writes it through a [`Folder`], and anybody may read it as
//! [`Stored`] at the same time.
//!
//! `manifest` says whose it is and `rows` what its files hold. `disk` keeps each file whole.
//! `feedback` reads a flag, and `flags` makes it last.

mod disk;
mod feedback;
mod flags;
mod manifest;
mod read;
mod rows;

use std::{
    fs::{self, File, TryLockError},
    io,
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use jiff::Timestamp;
use reenact_orchestrator::{Error, ErrorKind, internal::canary::file::error};
use serde::Serialize;

use self::disk::Survives;
pub use self::{
    feedback::FeedbackError,
    flags::FlagWriter,
    manifest::Manifest,
    read::{Lines, Stored},
    rows::{Drops, FallBack, Flag, Outcome, Served, Turn, rfc3339},
};
use crate::settings::Canary;

/// The events, with their text.
pub const EVENTS: &str = "events.jsonl";
/// A [`Turn`] a line.
pub const TURNS: &str = "turns.jsonl";
/// A [`Flag`] a line.
pub const FLAGS: &str = "flags.jsonl";
const MANIFEST: &str = "canary.json";
const DROPS: &str = "dropped.json";
const FALL_BACK: &str = "fall-back.json";
const LOCK: &str = "serve.lock";

/// The folder of the canary that this process serves. Its clones share one lock.
///
/// Each file may have one writer at a time. Writes block, so they belong off the users' path.
#[derive(Clone, Debug)]
pub struct Folder(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    canary: Canary,
    stored: Stored,
    claim: Mutex<Claim>,
    /// What earlier processes dropped.
    earlier_drops: Drops,
    saved_drops: Mutex<Option<Drops>>,
    warning: Option<String>,
}

/// How far this process has got in making the folder its own.
#[derive(Debug, Default)]
struct Claim {
    lock: Option<File>,
    is_ready: bool,
}

enum Unclaimed {
    /// It is another process's, or another canary's.
    Taken(Error),
    Unwritable(io::Error),
}

impl From<io::Error> for Unclaimed {
    fn from(error: io::Error) -> Self {
        Self::Unwritable(error)
    }
}

impl Folder {
    /// Makes the folder or goes on in it.
    ///
    /// A proxy that restarts must come up, so a full disk is only a [warning](Self::warning), as is
    /// any failure to write where this canary has served before. Every later write tries again. A
    /// new folder that cannot be written for another reason is a mistake in the file.
    pub fn open(canary: &Canary) -> Result<Self, Error> {
        let (path, fresh) = (&canary.out, Manifest::new(canary, Timestamp::now()));
        let found = read::read_manifest(path)?;
        let manifest = match &found {
            Some(found) => (found.followed_by(fresh)).map_err(|it| read::refuse(canary, &it))?,
            None => refuse_other_files(canary).map(|()| fresh)?,
        };
        let stored = Stored {
            path: path.clone(),
            manifest,
        };
        let (mut claim, shown) = (Claim::default(), path.display());
        let warning = match claim.complete(canary, &stored) {
            Ok(()) => None,
            Err(Unclaimed::Taken(error)) => return Err(error),
            Err(Unclaimed::Unwritable(cause)) if found.is_some() || disk::is_full(&cause) => {
                Some(format!(
                    "cannot write {shown}: {cause}; calls are served, but nothing is kept \
                     until that is mended"
                ))
            }
            Err(Unclaimed::Unwritable(cause)) => {
                let fix = "set `out` to a place that you can write to";
                let message = format!("cannot write {shown}: {cause}; {fix}");
                return Err(canary.file.error(&["out"], message));
            }
        };
        let folder = Self(Arc::new(Shared {
            canary: canary.clone(),
            earlier_drops: stored.drops()?,
            stored,
            claim: Mutex::new(claim),
            saved_drops: Mutex::default(),
            warning,
        }));
        // This takes the room that the counts will need when there is no more.
        let _ = folder.save_drops(&Drops::new());
        Ok(folder)
    }

    /// What to tell the operator, if the folder could not be written at the start.
    pub fn warning(&self) -> Option<&str> {
        self.0.warning.as_deref()
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.0.stored.path()
    }

    /// The folder, to read.
    pub fn stored(&self) -> &Stored {
        &self.0.stored
    }

    /// Whether the folder is this process's to write. If it is not yet, this tries again.
    pub fn claim(&self) -> io::Result<()> {
        let claimed = lock(&self.0.claim).complete(&self.0.canary, &self.0.stored);
        claimed.map_err(|unclaimed| match unclaimed {
            Unclaimed::Taken(error) => io::Error::other(error),
            Unclaimed::Unwritable(error) => error,
        })
    }

    /// Makes a folder inside it, for its owner alone. Its files are then named as `NAME/FILE`.
    pub fn create_inner(&self, name: &str) -> io::Result<()> {
        self.claim()?;
        disk::create_folder(&self.path().join(name))
    }

    /// Adds a row to one of its files, whole or not at all.
    pub fn append(&self, name: &str, row: &impl Serialize) -> io::Result<()> {
        self.append_line(name, serde_json::to_string(row)?)
    }

    /// The same, for a line of JSON that has no line end.
    pub fn append_line(&self, name: &str, line: String) -> io::Result<()> {
        self.append_lines(name, (line + "\n").as_bytes(), Survives::Kill)
    }

    fn append_lines(&self, name: &str, lines: &[u8], survives: Survives) -> io::Result<()> {
        self.claim()?;
        disk::append(&self.path().join(name), lines, survives)
    }

    /// Replaces one of its small JSON files, at once and for good.
    pub fn replace(&self, name: &str, document: &impl Serialize) -> io::Result<()> {
        self.claim()?;
        replace(&self.path().join(name), document)
    }

    /// Keeps what this process has dropped so far, added to what earlier ones did.
    pub fn save_drops(&self, since_start: &Drops) -> io::Result<()> {
        let mut drops = self.0.earlier_drops.clone();
        for (reason, &count) in since_start.iter().filter(|(_, count)| **count > 0) {
            let total = drops.entry(reason.clone()).or_default();
            *total = total.saturating_add(count);
        }
        let mut saved = lock(&self.0.saved_drops);
        if saved.as_ref() != Some(&drops) {
            self.claim()?;
            disk::overwrite(&self.path().join(DROPS), &serde_json::to_vec(&drops)?)?;
            *saved = Some(drops);
        }
        Ok(())
    }

    /// Marks that the incumbent serves everybody, across restarts too.
    pub fn mark_fall_back(&self, marker: &FallBack) -> io::Result<()> {
        self.replace(FALL_BACK, marker)
    }

    /// The flag in the body of a `POST /feedback` that came at `now`. It does no I/O.
    pub fn read_feedback(&self, body: &[u8], now: Timestamp) -> Result<Flag, FeedbackError> {
        let started = self.0.stored.manifest.started;
        feedback::read(&self.0.canary.key, started, body, now)
    }
}

impl Claim {
    fn complete(&mut self, canary: &Canary, stored: &Stored) -> Result<(), Unclaimed> {
        if self.is_ready {
            return Ok(());
        }
        let Stored { path, manifest } = stored;
        if self.lock.is_none() {
            disk::create_folder(path)?;
            self.lock = Some(take_lock(path)?);
        }
        // Another process may have had the folder since it was last read.
        let found = read::read_manifest(path).map_err(Unclaimed::Taken)?;
        let next = match &found {
            Some(found) => (found.followed_by(manifest.clone()))
                .map_err(|clash| Unclaimed::Taken(read::refuse(canary, &clash)))?,
            None => manifest.clone(),
        };
        if found.as_ref() != Some(&next) {
            replace(&path.join(MANIFEST), &next)?;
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
        Err(TryLockError::WouldBlock) => Err(Unclaimed::Taken(error(
            ErrorKind::BadInput,
            format!(
                "another `reenact canary serve` is using {}; stop it first, or give this one \
                 another `name` and `out`",
                folder.display()
            ),
        ))),
        // Some network file systems have no locks.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(file),
    }
}

/// Without a manifest, an `events.jsonl` would be somebody's log, which must not be added to.
fn refuse_other_files(canary: &Canary) -> Result<(), Error> {
    let is_foreign = |entry: fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        // A new volume has `lost+found`, and a kill can leave the lock or a draft.
        let is_expected = [LOCK, "lost+found"].contains(&&*name) || name.ends_with(disk::DRAFT);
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

fn replace(path: &Path, document: &impl Serialize) -> io::Result<()> {
    let text = serde_json::to_string_pretty(document)? + "\n";
    disk::replace(path, text.as_bytes())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
