//! Reads a folder, which a proxy may be writing.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Take};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use reenact_plan::Error;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::disk;
use super::manifest::{Conflict, FORMAT, Manifest, SplitTerms};
use super::names::{
    DROPS, FALL_BACK, FLAG_COUNT, FLAGS, MANIFEST, SHADOW_HARM, SHADOW_TURNS, TURNS,
};
use super::rows::{Drops, FallBack, Flag, FlagCount, ShadowHarm, Turn};
use crate::id::EventId;
use crate::settings::Canary;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// A folder that is known to be this canary's.
#[derive(Clone, Debug)]
pub struct FolderReader {
    pub path: PathBuf,
    pub manifest: Manifest,
}

impl FolderReader {
    /// Opens the folder of a canary that has served. It takes no lock and writes nothing.
    pub fn open(canary: &Canary) -> Result<Self, Error> {
        let path = canary.out.clone();
        let Some(manifest) = read_manifest(&path)? else {
            let (folder, file) = (path.display(), canary.file.path().display());
            let message = match path.join(TURNS).is_file() {
                true => format!("{folder} holds turns, but has lost its {MANIFEST}; restore that"),
                false => format!(
                    "{folder} holds no canary yet; start one with `reenact canary serve {file}`, \
                     or set `name` and `out` to those of one that has served"
                ),
            };
            return Err(Error::bad_input(message));
        };
        let stored = Self { path, manifest };
        stored.followed_by(canary, Manifest::new(canary, Timestamp::now()))?;
        Ok(stored)
    }

    /// The manifest after `next` takes over, or an error if the two canaries must not be mixed.
    pub fn followed_by(&self, canary: &Canary, next: Manifest) -> Result<Manifest, Error> {
        // If the rows cannot be read, they are assumed to hold a comparison.
        let is_bound = |_: &Conflict| self.has_shadowed() || self.has_compared().unwrap_or(true);
        let conflict = (self.manifest.other_ids(&next))
            .or_else(|| self.manifest.other_comparison(&next).filter(is_bound));
        match conflict {
            Some(conflict) => Err(refuse(canary, &conflict)),
            None => Ok(self.manifest.followed_by(next)),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The split that the proxy last served, if it has served one.
    pub fn terms(&self) -> Option<SplitTerms> {
        self.manifest.split
    }

    pub fn candidate(&self) -> Option<&str> {
        self.manifest.candidate.as_deref()
    }

    /// Whether any turn's arm was chosen at random. It stops reading at the first such turn.
    pub fn has_compared(&self) -> Result<bool, Error> {
        #[derive(Deserialize)]
        struct Row {
            id: EventId,
        }
        if self.manifest.split.is_none() {
            return Ok(false);
        }
        for name in [FLAGS, TURNS] {
            for row in self.lines::<Row>(name)? {
                if row?.id.randomised().is_some() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Whether a shadow has taken up any turn.
    pub fn has_shadowed(&self) -> bool {
        (self.path.join(SHADOW_TURNS).metadata()).is_ok_and(|file| file.len() > 0)
    }

    /// What the manifest becomes when a proxy starts with this file.
    pub fn next_manifest(&self, canary: &Canary) -> Result<Manifest, Error> {
        let fresh = Manifest::new(canary, Timestamp::now());
        let mut next = self.followed_by(canary, fresh)?;
        if let Some((old, new)) = self.manifest.split.zip(next.split) {
            let kept = old.at(new.share);
            // Unreadable rows must not stop the start, nor allow the terms to change.
            if kept != new && self.has_compared().unwrap_or(true) {
                next.split = Some(kept);
            }
        }
        Ok(next)
    }

    pub fn turns(&self) -> Result<Lines<Turn>, Error> {
        self.lines(TURNS)
    }

    pub fn flags(&self) -> Result<Lines<Flag>, Error> {
        self.lines(FLAGS)
    }

    /// The fewest lines that the flags should have. The count is not synced, and may lag or be lost.
    pub fn flags_acknowledged(&self) -> u64 {
        let count = self.document::<FlagCount>(FLAG_COUNT).ok().flatten();
        count.map_or(0, |count| count.flags)
    }

    /// The lines that one of its files has now. A missing file has none.
    pub fn lines<T: DeserializeOwned>(&self, name: &str) -> Result<Lines<T>, Error> {
        let path = self.path.join(name);
        let opened = File::open(&path).and_then(|file| {
            let length = file.metadata()?.len();
            Ok(BufReader::with_capacity(1 << 16, file.take(length)))
        });
        Ok(Lines {
            reader: unless_missing(&path, opened)?,
            path,
            line: Vec::new(),
            damaged: 0,
            rows: PhantomData,
        })
    }

    /// What was dropped, over all restarts.
    pub fn drops(&self) -> Result<Drops, Error> {
        // The file is written in place, so a read that overlaps a write is tried again.
        let drops = self.document(DROPS).or_else(|_| self.document(DROPS))?;
        Ok(drops.unwrap_or_default())
    }

    pub fn fall_back(&self) -> Result<Option<FallBack>, Error> {
        self.document(FALL_BACK)
    }

    pub fn shadow_harm(&self) -> Result<Option<ShadowHarm>, Error> {
        self.document(SHADOW_HARM)
    }

    /// Only a report writes this marker, so it needs no lock.
    pub fn mark_shadow_harm(&self, marker: &ShadowHarm) -> io::Result<()> {
        disk::replace(&self.path.join(SHADOW_HARM), marker)
    }

    fn document<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Error> {
        document(&self.path.join(name))
    }
}

/// A file's rows, read one at a time. A last line that is still being written is left out.
pub struct Lines<T> {
    path: PathBuf,
    reader: Option<BufReader<Take<File>>>,
    line: Vec<u8>,
    damaged: u64,
    rows: PhantomData<fn() -> T>,
}

impl<T> Lines<T> {
    /// How many whole lines so far could not be read, and were passed over.
    pub fn damaged(&self) -> u64 {
        self.damaged
    }
}

impl<T: DeserializeOwned> Iterator for Lines<T> {
    type Item = Result<T, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            self.line.clear();
            match self.reader.as_mut()?.read_until(b'\n', &mut self.line) {
                Ok(0) => return None,
                Ok(_) => {}
                Err(cause) => {
                    self.reader = None;
                    return Some(Err(cannot_read(&self.path, &cause)));
                }
            }
            match parse(&self.line) {
                Ok(Some(row)) => return Some(Ok(row)),
                Err(_) if self.line.ends_with(b"\n") => self.damaged += 1,
                Ok(None) | Err(_) => {}
            }
        }
    }
}

/// Parses JSON, or gives `None` for blank text.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<Option<T>> {
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    match bytes.trim_ascii_end() {
        [] => Ok(None),
        json => serde_json::from_slice(json).map(Some),
    }
}

pub fn read_manifest(folder: &Path) -> Result<Option<Manifest>, Error> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let path = folder.join(MANIFEST);
    if document(&path)?.is_some_and(|version: Version| version.format > FORMAT) {
        let shown = path.display();
        let message = format!("{shown} is from a newer Reenact than this; upgrade Reenact");
        return Err(Error::bad_input(message));
    }
    document(&path)
}

fn refuse(canary: &Canary, Conflict { keys, was }: &Conflict) -> Error {
    let (folder, key) = (canary.out.display(), keys.last().unwrap_or(&""));
    let fix = match (*key, &canary.file.written.out) {
        ("name", _) => "another `out`",
        (_, Some(_)) => "another `name` and `out`",
        (_, None) => "another `name`",
    };
    let earlier = match was {
        Some(was) => format!("`{key} = {was}`"),
        None => format!("another `{key}`"),
    };
    let message = format!(
        "{folder} holds a canary with {earlier}, and the two must not be mixed; \
         put that back, or begin a new canary with {fix}"
    );
    canary.file.error(keys, message)
}

fn document<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    let bytes = unless_missing(path, fs::read(path))?.unwrap_or_default();
    parse(&bytes).map_err(|cause| {
        let (shown, line) = (path.display(), cause.line());
        let fix = "restore it, or begin a new canary with another `name` and `out`";
        let message = format!("{shown}:{line}: this file is damaged or has been edited; {fix}");
        Error::bad_input(message)
    })
}

fn unless_missing<T>(path: &Path, read: io::Result<T>) -> Result<Option<T>, Error> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match read {
        Ok(value) => Ok(Some(value)),
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => Ok(None),
        Err(cause) => Err(cannot_read(path, &cause)),
    }
}

fn cannot_read(path: &Path, cause: &io::Error) -> Error {
    let fix = match cause.kind() {
        io::ErrorKind::PermissionDenied => "run this as the user who owns the folder",
        _ => "fix that, and try again",
    };
    let message = format!("cannot read {}: {cause}; {fix}", path.display());
    Error::bad_input(message)
}
