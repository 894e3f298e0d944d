//! Reads a run folder back: its plan, its rows, and the text behind each row.

use std::{
    collections::HashMap,
    fs::File,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
};

use reenact_analysis::{Outcome, ROW_FORMAT, TrialRow};
use reenact_cache::Key;
use reenact_events::{Event, Log};
use reenact_wire::{Reply, Text, read_reply};

use super::{
    EVENTS, JOURNAL, TRIALS,
    place::read_plan,
    record::{Extent, Record, scan},
};
use crate::{Error, plan::PlanRecord};

pub struct StoredRun {
    folder: PathBuf,
    pub plan: PlanRecord,
}

/// An event with its trials in every arm, the control's first.
pub struct StoredEvent {
    pub event: Event,
    pub rows: Vec<TrialRow>,
}

/// A journal's replies, each read from disk when it is asked for.
pub struct Replies {
    path: PathBuf,
    file: File,
    extents: HashMap<Key, Extent>,
}

impl StoredRun {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let not_a_run = || {
            Error::bad_input(format!(
                "{} is not a run folder; name one that `reenact run` wrote",
                folder.display()
            ))
        };
        Ok(Self {
            plan: read_plan(folder)?.ok_or_else(not_a_run)?,
            folder: folder.to_owned(),
        })
    }

    /// Shows `visit` each event's rows, in the sample's order. It reads no logged text.
    pub fn each_events_rows(
        &self,
        mut visit: impl FnMut(Vec<TrialRow>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let path = self.folder.join(TRIALS);
        let file = File::open(&path).map_err(|error| unreadable(&path, error))?;
        let mut rows: Vec<TrialRow> = Vec::new();
        for (line, number) in BufReader::new(file).lines().zip(1..) {
            let complain =
                |what: &str| Error::bad_input(format!("{}:{number}: {what}", path.display()));
            let line = line.map_err(|error| unreadable(&path, error))?;
            let row: TrialRow = serde_json::from_str(&line).map_err(|_| {
                complain("this is not a trial's row; run the experiment again to write it anew")
            })?;
            if row.format > ROW_FORMAT {
                return Err(complain(
                    "its format is newer than this Reenact reads; upgrade Reenact",
                ));
            }
            if rows
                .last()
                .is_some_and(|last| last.position != row.position)
            {
                visit(std::mem::take(&mut rows))?;
            }
            rows.push(row);
        }
        if rows.is_empty() { Ok(()) } else { visit(rows) }
    }

    /// Like [`Self::each_events_rows`], with the logged event.
    pub fn each_event(
        &self,
        mut visit: impl FnMut(StoredEvent) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let path = self.folder.join(EVENTS);
        let log = Log::open(&path)?;
        let mut events = log.scan();
        self.each_events_rows(|rows| {
            // Events that a stopped run never reached have no rows.
            let id = &rows[0].event;
            let found =
                events.find(|entry| entry.as_ref().map_or(true, |(_, event)| event.id == *id));
            let (_, event) =
                found.ok_or_else(|| unreadable(&path, format!("it lacks event `{id}`")))??;
            visit(StoredEvent { event, rows })
        })
    }

    pub fn replies(&self) -> Result<Replies, Error> {
        let (path, mut extents) = (self.folder.join(JOURNAL), HashMap::new());
        let index = |record: Record, extent| {
            extents.extend(record.reply.map(|_| (record.key, extent)));
            Ok(())
        };
        let file = File::open(&path)
            .and_then(|file| scan(&file, index).map(|_| file))
            .map_err(|error| unreadable(&path, error))?;
        Ok(Replies {
            path,
            file,
            extents,
        })
    }
}

impl Replies {
    /// The model's reply under one of a row's `calls`.
    pub fn get(&self, key: &str) -> Result<Reply, Error> {
        let lacking = || {
            unreadable(
                &self.path,
                format!("it has no readable reply with the key {key}"),
            )
        };
        let extent = Key::try_from(key.to_owned())
            .ok()
            .and_then(|key| self.extents.get(&key))
            .ok_or_else(lacking)?;
        let line = extent
            .read(&self.file)
            .map_err(|error| unreadable(&self.path, error))?;
        let record: Record = serde_json::from_slice(&line).map_err(|_| lacking())?;
        let (api, reply) = record.api.zip(record.reply).ok_or_else(lacking)?;
        read_reply(api, reply.body.get().as_bytes()).map_err(|_| lacking())
    }

    /// A trial's answer; `None` if a call failed.
    pub fn answer(&self, row: &TrialRow) -> Result<Option<Text>, Error> {
        if !row.answer_steps.is_empty() {
            let keys = (row.answer_steps.iter()).filter_map(|&step| row.calls.get(step as usize));
            let texts = keys.map(|key| {
                let reply = self.get(key)?;
                Ok(reenact_events::calls_as_answer(&reply.message).to_string())
            });
            let texts = texts.collect::<Result<Vec<_>, Error>>()?;
            return Ok(Some(texts.join("\n").into()));
        }
        let last = row
            .calls
            .last()
            .filter(|_| !matches!(row.outcome, Outcome::Failed(_)));
        let reply = last.map(|key| self.get(key)).transpose()?;
        Ok(reply.map(|reply| match row.outcome {
            Outcome::Called => reenact_events::calls_as_answer(&reply.message),
            _ => reply.message.text(),
        }))
    }
}

fn unreadable(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::bad_input(format!("cannot read {}: {why}", path.display()))
}
