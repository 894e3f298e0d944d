//! Writes a run folder, from which all of a run's results can be made again.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use reenact_analysis::{SUMMARY_FORMAT, Summary};
use reenact_events::{Log, Member, Place};
use reenact_plan::{
    CANDIDATE_EVENTS, EVENTS, Error, EventFacts, INPUTS, NEWER_FORMAT, Plan, PlanRecord,
};
use reenact_records::TrialRow;
use reenact_report::summary_csv;
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

use crate::files::{
    FACTS, JOURNAL, PLAN, Readers, SUMMARIES, SUMMARY, TRIALS, open_options, remove_if_there,
    write_line, write_pretty,
};
use crate::seal::{MANIFEST, Manifest};

/// A run folder that this process alone is writing.
pub struct Folder {
    path: PathBuf,
    /// This file is locked for as long as it is open.
    journal: File,
}

impl Folder {
    /// Locks a folder, making it if needed. `None` means that another run is writing it.
    pub fn try_take(path: &Path) -> Result<Option<Self>, Error> {
        let opened = fs::create_dir_all(path).and_then(|()| {
            open_options(Readers::Owner)
                .read(true)
                .append(true)
                .open(path.join(JOURNAL))
        });
        let journal = opened.map_err(|error| Error::cannot_create(path, &error))?;
        match journal.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            // Some network file systems have no locks. A local cache's lock still keeps most runs
            // apart.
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

    /// Removes an earlier attempt's results and manifest, so that a kill leaves nothing stale.
    pub fn clear_derived(&self) -> Result<(), Error> {
        for name in SUMMARIES.into_iter().chain([MANIFEST, TRIALS, FACTS]) {
            let path = self.path.join(name);
            remove_if_there(&path).map_err(|error| Error::cannot_write(&path, &error))?;
        }
        Ok(())
    }

    /// Clears earlier results, and saves what is needed to plan the run again.
    pub fn begin(&self, plan: &Plan, record: &PlanRecord) -> Result<(), Error> {
        self.clear_derived()?;
        let inputs = plan.kept_inputs()?;
        self.write_plan(record)?;
        self.replace(INPUTS, Readers::Owner, |out| write_pretty(out, &inputs))
    }

    /// Copies the sampled events here, and in a comparison the candidate's, so that the run no longer
    /// depends on the logs.
    pub fn copy_events(&self, plan: &Plan) -> Result<(Log, Vec<Member>), Error> {
        let places: Vec<_> = plan.members.iter().map(|member| member.place).collect();
        let copied = self.copy_lines(EVENTS, &plan.log, &places, plan.members_hash)?;
        let copied = copied.ok_or_else(|| changed("the events file"))?;
        if let Some(sample) = &plan.candidates {
            self.copy_lines(
                CANDIDATE_EVENTS,
                &sample.candidates.log,
                &sample.places,
                sample.hash,
            )?
            .ok_or_else(|| changed("the candidate's file"))?;
        }
        let members = plan.members.iter().zip(copied);
        let members = members.map(|(member, place)| Member { place, ..*member });
        Ok((Log::open(&self.path.join(EVENTS))?, members.collect()))
    }

    /// Gives the places of the copied lines, or `None` if they no longer have the planned hash.
    fn copy_lines(
        &self,
        name: &str,
        log: &Log,
        places: &[Place],
        planned: u128,
    ) -> Result<Option<Vec<Place>>, Error> {
        let (mut copied, mut hash, mut offset) = (Vec::with_capacity(places.len()), Xxh3::new(), 0);
        self.replace(name, Readers::Owner, |out| {
            let lines = places.iter().map_while(|&place| log.line(place).ok());
            for (bytes, line) in lines.zip(1..) {
                hash.update(&bytes);
                out.write_all(&bytes)?;
                out.write_all(b"\n")?;
                let length = bytes.len() as u64;
                copied.push(Place {
                    line,
                    offset,
                    length,
                });
                offset += length + 1;
            }
            Ok(())
        })?;
        Ok((hash.digest128() == planned).then_some(copied))
    }

    /// Empties the trials and facts files. A resumed run writes them again from its journal.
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

    /// Writes the manifest and the summaries. `summary.json` is last, since it marks the run finished.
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
        open_options(readers)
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
pub struct Rows {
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

/// The name and content of each of [`SUMMARIES`].
pub fn render_summaries(summary: &Summary) -> io::Result<[(&'static str, Vec<u8>); 3]> {
    let ([markdown, csv, _], mut json) = (SUMMARIES, Vec::new());
    write_pretty(&mut json, summary)?;
    Ok([
        (markdown, reenact_report::markdown(summary).into_bytes()),
        (csv, summary_csv(summary).into_bytes()),
        (SUMMARY, json),
    ])
}

/// Reads the summary of the run in `folder`.
pub fn read_summary(folder: impl AsRef<Path>) -> Result<Summary, Error> {
    let path = folder.as_ref().join(SUMMARY);
    let complain = |error: &dyn std::fmt::Display| Error::cannot_read(&path, error);
    let bytes = fs::read(&path).map_err(|error| complain(&error))?;
    let json: serde_json::Value =
        serde_json::from_slice(&bytes).map_err(|error| complain(&error))?;
    if json["format"].as_u64() > Some(SUMMARY_FORMAT.into()) {
        return Err(complain(&NEWER_FORMAT));
    }
    serde_json::from_value(json).map_err(|error| complain(&error))
}

fn changed(file: &str) -> Error {
    Error::bad_input(format!(
        "{file} changed after it was planned; run the same command again"
    ))
}
