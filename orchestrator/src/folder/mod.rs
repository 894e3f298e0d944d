//! The run folder: the record of a run, from which everything else can be made again.

pub(crate) mod journal;
pub(crate) mod place;
pub(crate) mod record;
pub(crate) mod seal;
pub(crate) mod stored;
pub(crate) mod texts;

use std::{
    fs::{self, File, OpenOptions, TryLockError},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use reenact_analysis::{SUMMARY_FORMAT, Summary, TrialRow, render};
use reenact_events::{Log, Member, Place};
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

use self::seal::{MANIFEST, Manifest};
use crate::{
    Error, Plan,
    error::NEWER_FORMAT,
    plan::{EventFacts, PlanRecord},
};

pub(crate) const PLAN: &str = "plan.json";
pub(crate) const INPUTS: &str = "inputs.json";
pub(crate) const EVENTS: &str = "events.jsonl";
pub(crate) const JOURNAL: &str = "journal.jsonl";
/// In a merged run, the replies that its shards paid for and no row uses.
pub(crate) const SPARE: &str = "spare.jsonl";
/// A folder for the batches that an unfinished run has open.
pub(crate) const BATCHES: &str = "batches";
pub(crate) const TRIALS: &str = "trials.jsonl";
pub(crate) const FACTS: &str = "facts.jsonl";
pub(crate) const LABELS: &str = "labels.jsonl";
pub(crate) const SUMMARY: &str = "summary.json";
pub(crate) const SUMMARIES: [&str; 3] = ["summary.md", "summary.csv", SUMMARY];
pub(crate) const UNCONFIRMED: &str = "unconfirmed.json";

/// A run folder that this process alone is writing.
pub(crate) struct Folder {
    path: PathBuf,
    /// Locked for as long as it is open.
    journal: File,
}

/// Who may read a file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Readers {
    /// It holds logged text.
    Owner,
    Anyone,
}

impl Folder {
    /// Takes a folder, making it if need be. `None` means that another run is writing it.
    pub fn try_take(path: &Path) -> Result<Option<Self>, Error> {
        let opened = fs::create_dir_all(path).and_then(|()| {
            options(Readers::Owner)
                .read(true)
                .append(true)
                .open(path.join(JOURNAL))
        });
        let journal = opened.map_err(|error| Error::cannot_create(path, &error))?;
        match journal.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            // Some network file systems have no locks; a local cache's lock still keeps most runs apart.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Some(Self {
                path: path.to_owned(),
                journal,
            })),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn journal_file(&self) -> io::Result<File> {
        self.journal.try_clone()
    }

    pub fn write_plan(&self, record: &PlanRecord) -> Result<(), Error> {
        self.replace(PLAN, Readers::Owner, |out| write_pretty(out, record))
    }

    /// Takes away what an earlier start derived, and its seal, so that a kill leaves nothing stale.
    pub fn clear_derived(&self) -> Result<(), Error> {
        for name in SUMMARIES.into_iter().chain([MANIFEST, TRIALS, FACTS]) {
            let path = self.path.join(name);
            match fs::remove_file(&path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(Error::cannot_write(&path, &error));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Clears what was derived, and keeps what it takes to plan the run again.
    pub fn begin(&self, plan: &Plan, record: &PlanRecord) -> Result<(), Error> {
        self.clear_derived()?;
        let inputs = plan.kept_inputs()?;
        self.write_plan(record)?;
        self.replace(INPUTS, Readers::Owner, |out| write_pretty(out, &inputs))
    }

    /// Copies the sampled events here, so that the run no longer depends on the log.
    pub fn copy_events(&self, plan: &Plan) -> Result<(Log, Vec<Member>), Error> {
        let (mut members, mut hash, mut offset) =
            (Vec::with_capacity(plan.members.len()), Xxh3::new(), 0);
        self.replace(EVENTS, Readers::Owner, |out| {
            for (member, line) in plan.members.iter().zip(1..) {
                let Ok(bytes) = plan.log.line(member.place) else {
                    break;
                };
                hash.update(&bytes);
                out.write_all(&bytes)?;
                out.write_all(b"\n")?;
                let length = bytes.len() as u64;
                members.push(Member {
                    place: Place {
                        line,
                        offset,
                        length,
                    },
                    ..*member
                });
                offset += length + 1;
            }
            Ok(())
        })?;
        if hash.digest128() != plan.members_hash {
            return Err(Error::bad_input(
                "the events file changed after it was planned; run the same command again",
            ));
        }
        Ok((Log::open(&self.path.join(EVENTS))?, members))
    }

    /// Starts the trials and the facts afresh. A run that goes on makes them again from its journal.
    pub fn rows(&self) -> Result<Rows, Error> {
        let create = |name, readers| {
            self.create(name, readers)
                .map_err(|error| Error::cannot_write(&self.path.join(name), &error))
        };
        Ok(Rows {
            trials: create(TRIALS, Readers::Anyone)?,
            facts: create(FACTS, Readers::Owner)?,
            folder: self.path.clone(),
        })
    }

    /// Replaces a file of JSON Lines that holds no logged text.
    pub fn write_lines<T: Serialize>(
        &self,
        name: &str,
        lines: impl IntoIterator<Item = T>,
    ) -> Result<(), Error> {
        self.replace(name, Readers::Anyone, |out| {
            lines
                .into_iter()
                .try_for_each(|line| write_line(out, &line))
        })
    }

    /// Seals the folder. `summary.json` goes last, since it is what marks the folder as finished.
    pub fn write_summary(&self, summary: &Summary) -> Result<(), Error> {
        let render = || {
            let summaries = render_summaries(summary)?;
            let manifest = Manifest::of(&self.path, &summaries)?.bytes()?;
            Ok([(MANIFEST, manifest)].into_iter().chain(summaries))
        };
        render()
            .map_err(|error| Error::cannot_write(&self.path.join(MANIFEST), &error))?
            .try_for_each(|(name, bytes)| {
                self.replace(name, Readers::Anyone, |out| out.write_all(&bytes))
            })
    }

    fn create(&self, name: &str, readers: Readers) -> io::Result<BufWriter<File>> {
        options(readers)
            .write(true)
            .truncate(true)
            .open(self.path.join(name))
            .map(|file| BufWriter::with_capacity(1 << 16, file))
    }

    /// Writes a draft and renames it, so that a kill never leaves half a file.
    pub fn replace(
        &self,
        name: &str,
        readers: Readers,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<(), Error> {
        let (draft, path) = (format!("{name}.new"), self.path.join(name));
        let written = self
            .create(&draft, readers)
            .and_then(|mut out| write(&mut out).and_then(|()| out.flush()));
        written
            .and_then(|()| fs::rename(self.path.join(&draft), &path))
            .map_err(|error| {
                let _ = fs::remove_file(self.path.join(&draft));
                Error::cannot_write(&path, &error)
            })
    }
}

/// `trials.jsonl` and `facts.jsonl`, being written.
pub(crate) struct Rows {
    trials: BufWriter<File>,
    facts: BufWriter<File>,
    folder: PathBuf,
}

impl Rows {
    pub fn write(&mut self, rows: &[TrialRow], facts: Option<&EventFacts>) -> Result<(), Error> {
        let trials = rows
            .iter()
            .try_for_each(|row| write_line(&mut self.trials, row));
        let written =
            trials.and_then(|()| facts.map_or(Ok(()), |facts| write_line(&mut self.facts, facts)));
        written.map_err(|error| Error::cannot_write(&self.folder, &error))
    }

    pub fn finish(mut self) -> Result<(), Error> {
        self.trials
            .flush()
            .and_then(|()| self.facts.flush())
            .map_err(|error| Error::cannot_write(&self.folder, &error))
    }
}

/// Each of [`SUMMARIES`], with what it holds.
pub(crate) fn render_summaries(summary: &Summary) -> io::Result<[(&'static str, Vec<u8>); 3]> {
    let ([markdown, csv, _], mut json) = (SUMMARIES, Vec::new());
    write_pretty(&mut json, summary)?;
    Ok([
        (markdown, render::markdown(summary).into_bytes()),
        (csv, render::csv(summary).into_bytes()),
        (SUMMARY, json),
    ])
}

/// Reads the summary of the run in `folder`.
pub fn read_summary(folder: impl AsRef<Path>) -> Result<Summary, Error> {
    let path = folder.as_ref().join(SUMMARY);
    let complain = |error: &dyn std::fmt::Display| {
        Error::bad_input(format!("cannot read {}: {error}", path.display()))
    };
    let json: serde_json::Value =
        serde_json::from_slice(&fs::read(&path).map_err(|error| complain(&error))?)
            .map_err(|error| complain(&error))?;
    if json["format"]
        .as_u64()
        .is_some_and(|format| format > SUMMARY_FORMAT.into())
    {
        return Err(complain(&NEWER_FORMAT));
    }
    serde_json::from_value(json).map_err(|error| complain(&error))
}

fn write_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

pub(crate) fn write_pretty(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    out.write_all(b"\n")
}

/// Makes a file for logged text, unless one is there.
pub(crate) fn create_private(path: &Path) -> io::Result<File> {
    options(Readers::Owner)
        .write(true)
        .create_new(true)
        .open(path)
}

/// Opens a file for its owner alone, to be written over in place.
pub(crate) fn open_private(path: &Path) -> io::Result<File> {
    options(Readers::Owner).write(true).open(path)
}

fn options(readers: Readers) -> OpenOptions {
    let mut options = OpenOptions::new();
    options.create(true);
    #[cfg(unix)]
    if readers == Readers::Owner {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    options
}
