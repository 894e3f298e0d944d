//! Which folder a run belongs in: a new one, or the one it left unfinished.

use std::path::{Path, PathBuf};
use std::{fs, io};

use reenact_analysis::{Ending, Summary};
use reenact_plan::{
    Error, FOLDER_FORMAT, INPUTS, INPUTS_FORMAT, KeptInputs, NEWER_FORMAT, PlanRecord, Shard,
};
use serde_json::Value;

use crate::batch_files::left_open;
use crate::files::{CALIBRATION, JOURNAL, PLAN, SPARE};
use crate::folder::{Folder, read_summary};

/// What a folder holds for a given plan.
pub enum FolderState {
    Free,
    Unfinished(Box<PlanRecord>),
    Finished(Box<Summary>),
}

/// Looks at a folder that the user named.
pub fn inspect(path: &Path, hash: &str, shard: Option<Shard>) -> Result<FolderState, Error> {
    let refuse = |what: &str| {
        let shown = path.display();
        Error::bad_input(match left_open(path) {
            Some(open) => format!("{shown} {what}. {open} and name another folder with --out"),
            None => format!("{shown} {what}; name another folder with --out"),
        })
    };
    let Some(record) = read_plan(path)? else {
        return match is_unused(path, PLAN)? {
            true => Ok(FolderState::Free),
            false => Err(refuse("holds files that are not a run's")),
        };
    };
    if record.hash != hash {
        return Err(refuse(
            "holds a run of another plan (the experiment, its inputs or --fresh differ)",
        ));
    }
    if record.shard != shard {
        return Err(refuse(&record.shard.map_or_else(
            || "holds a whole run, not a shard".to_owned(),
            |other| format!("holds shard {other}"),
        )));
    }
    Ok(match read_summary(path) {
        Ok(summary) if summary.complete || summary.ending == Ending::Shard => {
            FolderState::Finished(Box::new(summary))
        }
        _ if path.join(SPARE).exists() => {
            return Err(refuse("was merged from shards, and only they can go on"));
        }
        _ => FolderState::Unfinished(Box::new(record)),
    })
}

/// Whether a folder is missing or effectively empty. A kill can leave an empty journal, or a draft
/// of the file that is written `first`.
pub fn is_unused(path: &Path, first: &str) -> Result<bool, Error> {
    let is_ours = |entry: fs::DirEntry| {
        let name = entry.file_name();
        name == *format!("{first}.new")
            || (name == JOURNAL && entry.metadata().is_ok_and(|file| file.len() == 0))
    };
    match fs::read_dir(path) {
        Ok(entries) => Ok(entries.flatten().all(is_ours)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(true),
        Err(error) => Err(Error::cannot_create(path, &error)),
    }
}

/// The dated folders under `parent`.
pub fn newest_first(parent: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries.map(|entry| entry.path()).collect();
    folders.sort();
    folders.into_iter().rev()
}

/// The unfinished folders of this plan under `parent`, newest first.
pub fn unfinished(parent: &Path, hash: &str) -> impl Iterator<Item = (PathBuf, PlanRecord)> {
    newest_first(parent).filter_map(move |path| match inspect(&path, hash, None) {
        Ok(FolderState::Unfinished(record)) => Some((path, *record)),
        _ => None,
    })
}

/// The run folders beside `run` whose names come before its own, the nearest first.
pub fn folders_before(run: &Path) -> Vec<PathBuf> {
    let parent = run.parent().map(|parent| match parent == Path::new("") {
        true => Path::new("."),
        false => parent,
    });
    (parent.into_iter().flat_map(newest_first))
        .filter(|folder| folder.file_name() < run.file_name() && folder.join(JOURNAL).is_file())
        .collect()
}

/// Makes a folder under `parent` that is named for the time.
fn create_dated(parent: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(parent)?;
    let stamp = jiff::Timestamp::now()
        .strftime("%Y%m%dT%H%M%SZ")
        .to_string();
    let mut path = parent.join(&stamp);
    for n in 2.. {
        match fs::create_dir(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                path = parent.join(format!("{stamp}-{n:02}"))
            }
            created => return created.map(|()| path),
        }
    }
    Ok(path)
}

/// A folder's plan, if it has one.
pub fn read_plan(folder: &Path) -> Result<Option<PlanRecord>, Error> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format: u32,
    }

    let path = folder.join(PLAN);
    let Ok(bytes) = fs::read(&path) else {
        return Ok(None);
    };
    let complain = |what: String| Error::bad_input(format!("{}: {what}", path.display()));
    if serde_json::from_slice::<Versioned>(&bytes)
        .is_ok_and(|versioned| versioned.format > FOLDER_FORMAT)
    {
        return Err(complain(NEWER_FORMAT.into()));
    }
    serde_json::from_slice(&bytes).map(Some).map_err(|error| {
        complain(format!(
            "it is not a run's plan ({error}); name another folder"
        ))
    })
}

/// Where run folders go, under the current folder.
pub const RESULTS: &str = "results";

pub fn take(path: &Path) -> Result<Folder, Error> {
    let in_use = || {
        Error::bad_input(format!(
            "another run is writing {}; wait for it, or name another folder with --out",
            path.display()
        ))
    };
    Folder::try_take(path)?.ok_or_else(in_use)
}

pub fn read_inputs(folder: &Path) -> io::Result<KeptInputs> {
    // The parser's error is dropped, since it could quote the file.
    serde_json::from_slice::<KeptInputs>(&fs::read(folder.join(INPUTS))?)
        .ok()
        .filter(|inputs| inputs.format == INPUTS_FORMAT)
        .ok_or_else(|| io::Error::other("it is not in a format that this Reenact reads"))
}

/// No experiment's name starts with a dot, so none can clash with it.
pub const DEFAULT_CACHE: &str = "results/.cache";

/// Whether the run or calibration in `folder` made all its calls.
pub fn is_finished(folder: &Path) -> bool {
    let calibration = std::fs::read(folder.join(CALIBRATION)).unwrap_or_default();
    read_summary(folder).is_ok_and(|summary| summary.complete || summary.ending == Ending::Shard)
        || serde_json::from_slice::<Value>(&calibration).is_ok_and(|json| json["complete"] == true)
}

/// Locks the first unfinished folder that no other run holds, and returns it with its value. If
/// there is none, it makes a dated folder under `parent`.
pub fn resume_or_create<T>(
    parent: &Path,
    unfinished: impl IntoIterator<Item = (PathBuf, T)>,
) -> Result<(Folder, Option<T>), Error> {
    for (path, known) in unfinished {
        if let Some(folder) = Folder::try_take(&path)? {
            return Ok((folder, Some(known)));
        }
    }
    let path = create_dated(parent).map_err(|error| Error::cannot_create(parent, &error))?;
    Ok((take(&path)?, None))
}
