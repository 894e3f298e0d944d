//! `batches/` in a run folder: what was submitted and is not yet in the journal.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use reenact_cache::Key;
use reenact_document::counted;
use reenact_plan::NEWER_FORMAT;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::files::{BATCHES, create_private, remove_if_there};

const FORMAT: u32 = 1;
const FAILURES: &str = "setbacks.json";
const GIVE_UP: &str = "give-up";
const BATCH: &str = ".batch.json";
const REQUESTS: &str = ".requests.jsonl";
/// The shortest time for which a provider keeps results.
const RETENTION_S: u64 = 29 * 24 * 60 * 60;

/// The record of a batch, which is saved before the provider is asked to create it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedBatch {
    /// Names its files, and labels the batch at providers that allow labels.
    pub tag: String,
    pub model: String,
    pub requests: usize,
    /// In seconds since 1970.
    pub time: u64,
    /// Whether its model had no other open batch when it was submitted.
    pub is_first: bool,
    /// `None` until the provider has answered.
    pub id: Option<String>,
    /// When it was first looked for without an id, and not found.
    #[serde(default)]
    pub missed_at: Option<u64>,
    /// The built-in simulator's batches are lost when its process ends.
    #[serde(default)]
    pub is_simulated: bool,
}

impl SavedBatch {
    /// Whether the provider should still have its results after its run has ended.
    pub fn should_be_kept(&self) -> bool {
        !self.is_simulated && now().saturating_sub(self.time) < RETENTION_S
    }
}

/// The time in seconds since 1970.
pub fn now() -> u64 {
    jiff::Timestamp::now().as_second().unsigned_abs()
}

/// What went wrong in earlier rounds.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct BatchFailures {
    /// How often each call has come back unanswered.
    pub tries: HashMap<Key, u32>,
    /// Calls that will not be tried again, with the reasons.
    pub given_up: HashMap<Key, String>,
    /// The batch size for each model whose provider takes less than the API's limit.
    pub most_requests: HashMap<String, usize>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

pub struct BatchFiles {
    run_folder: PathBuf,
    path: PathBuf,
}

impl BatchFiles {
    pub fn of(run_folder: &Path) -> Self {
        Self {
            run_folder: run_folder.to_owned(),
            path: run_folder.join(BATCHES),
        }
    }

    pub fn run_folder(&self) -> &Path {
        &self.run_folder
    }

    /// The file that a user creates to give up the batches that their provider cannot find.
    pub fn give_up_file(&self) -> PathBuf {
        self.path.join(GIVE_UP)
    }

    pub fn read(&self) -> io::Result<(Vec<SavedBatch>, BatchFailures)> {
        let (mut batches, mut failures) = (Vec::<SavedBatch>::new(), BatchFailures::default());
        let entries = match fs::read_dir(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok((batches, failures));
            }
            entries => entries?,
        };
        for entry in entries {
            let path = entry?.path();
            if path.ends_with(FAILURES) {
                failures = load(&path)?;
            } else if path.to_string_lossy().ends_with(BATCH) {
                batches.push(load(&path)?);
            }
        }
        batches.sort_by_key(|batch| batch.time);
        Ok((batches, failures))
    }

    pub fn create_requests(&self, tag: &str) -> io::Result<BufWriter<File>> {
        fs::create_dir_all(&self.path)?;
        create_private(&self.file(tag, REQUESTS)).map(BufWriter::new)
    }

    pub fn requests(&self, batch: &SavedBatch) -> io::Result<File> {
        File::open(self.file(&batch.tag, REQUESTS))
    }

    pub fn save(&self, batch: &SavedBatch) -> io::Result<()> {
        self.store(&self.file(&batch.tag, BATCH), batch)
    }

    pub fn save_failures(&self, failures: &BatchFailures) -> io::Result<()> {
        self.store(&self.path.join(FAILURES), failures)
    }

    /// The record is removed first, since a batch cannot be collected without its requests.
    pub fn remove(&self, tag: &str) -> io::Result<()> {
        remove_if_there(&self.file(tag, BATCH))?;
        remove_if_there(&self.file(tag, REQUESTS))
    }

    /// Permission to give up batches must not carry over to later ones.
    pub fn remove_give_up_file(&self) -> io::Result<()> {
        remove_if_there(&self.give_up_file())
    }

    /// A failure is harmless, since anything left is never read again.
    pub fn clear(&self) {
        let _ = fs::remove_dir_all(&self.path);
    }

    fn file(&self, tag: &str, kind: &str) -> PathBuf {
        self.path.join(format!("{tag}{kind}"))
    }

    /// Writes the file atomically, and syncs it so that it survives a power cut.
    fn store(&self, path: &Path, content: &impl Serialize) -> io::Result<()> {
        fs::create_dir_all(&self.path)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.path)?;
        let format = FORMAT;
        draft.write_all(&serde_json::to_vec(&Versioned { format, content })?)?;
        draft.as_file().sync_all()?;
        draft.persist(path)?;
        for folder in [&self.path, &self.run_folder] {
            // Not every system can sync a folder.
            let _ = File::open(folder).and_then(|folder| folder.sync_all());
        }
        Ok(())
    }
}

fn load<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    let complain =
        |what: &dyn std::fmt::Display| io::Error::other(format!("{}: {what}", path.display()));
    let bytes = fs::read(path).map_err(|error| complain(&error))?;
    let Versioned::<serde_json::Value> { format, content } =
        serde_json::from_slice(&bytes).map_err(|error| complain(&error))?;
    if format > FORMAT {
        return Err(complain(&NEWER_FORMAT));
    }
    serde_json::from_value(content).map_err(|error| complain(&error))
}

/// Describes the uncollected batches in a folder that this run will not resume, with advice.
pub fn left_open(folder: &Path) -> Option<String> {
    let open = match BatchFiles::of(folder).read() {
        Ok((mut open, _)) => {
            open.retain(SavedBatch::should_be_kept);
            describe_batches(&open)?
        }
        Err(error) => format!("batches that cannot be read ({error})"),
    };
    Some(format!(
        "{} has {open}, submitted and not collected, whose calls another run would buy again. To \
         collect them, repeat that run's command with the experiment and its inputs as they were. \
         To give them up, delete {}",
        folder.display(),
        folder.join(BATCHES).display()
    ))
}

pub fn describe_batches(open: &[SavedBatch]) -> Option<String> {
    let requests: usize = open.iter().map(|batch| batch.requests).sum();
    let calls = counted(requests as u64, "call");
    match open.len() {
        0 => None,
        1 => Some(format!("1 batch of {calls}")),
        batches => Some(format!("{batches} batches of {calls} in all")),
    }
}
