//! Reads a run folder back: its plan, its rows, and the text behind each row.
//!
//! A comparison's folder reads the same way. Its trials are logged events, and have no requests.

mod calls;
pub(crate) mod trial;
pub(crate) mod verdicts;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use reenact_events::{Event, Log};
use reenact_judges::{Reader, Span};
use reenact_plan::{
    CANDIDATE_EVENTS, EVENTS, Error, EventFacts, NEWER_FORMAT, PlanRecord, share_fields,
};
use reenact_records::{Outcome, ROW_FORMAT, TrialRow};
use regex::Regex;

use crate::files::{FACTS, TRIALS};
use crate::place::read_plan;

pub struct StoredRun {
    folder: PathBuf,
    pub plan: PlanRecord,
}

/// An event with its trials in every arm, the control's first.
pub struct StoredEvent {
    /// In a comparison, this is the baseline's event.
    pub event: Event,
    /// The candidate's matching event, in a comparison.
    pub candidate: Option<Event>,
    pub rows: Vec<TrialRow>,
    /// `None` if the extractor failed.
    pub facts: Option<Vec<Span>>,
}

impl StoredEvent {
    /// The logged event that one of a comparison's rows scores, unless the candidate lacks it.
    pub fn logged(&self, row: &TrialRow) -> Option<&Event> {
        match self.is_control(row) {
            true => Some(&self.event),
            false => self.candidate.as_ref(),
        }
    }

    pub fn is_control(&self, row: &TrialRow) -> bool {
        self.rows.first().is_some_and(|first| first.arm == row.arm)
    }

    /// The control's trial of the same repeat.
    pub fn control_of(&self, row: &TrialRow) -> Option<&TrialRow> {
        let mut rows = self.rows.iter();
        rows.find(|other| self.is_control(other) && other.repeat == row.repeat)
    }
}

impl StoredRun {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let not_a_run = || {
            Error::bad_input(format!(
                "{} is not a run folder; name one that `reenact run` or `reenact compare` wrote",
                folder.display()
            ))
        };
        Ok(Self {
            plan: read_plan(folder)?.ok_or_else(not_a_run)?,
            folder: folder.to_owned(),
        })
    }

    /// The name of the arm that the others are compared with.
    pub fn control(&self) -> &str {
        self.plan.study.control()
    }

    /// Whether the row's answer was read from a log, and not replayed.
    pub fn is_logged(&self, row: &TrialRow) -> bool {
        self.is_comparison() || self.plan.study.logged_baseline && row.arm == self.control()
    }

    pub fn is_comparison(&self) -> bool {
        self.plan.study.comparison.is_some()
    }

    /// The reader that the run used for facts.
    pub fn reader(&self) -> Reader {
        let locale = self.plan.design["locale"].as_str();
        let reader = locale.and_then(|tag| Reader::for_locale(tag).ok());
        reader.unwrap_or_default()
    }

    pub fn evidence_pattern(&self) -> Option<Regex> {
        Regex::new(self.plan.design["evidence"]["pattern"].as_str()?).ok()
    }

    /// Visits each event's rows, in the sample's order. It reads no logged text.
    pub fn each_events_rows(
        &self,
        mut visit: impl FnMut(Vec<TrialRow>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let path = self.folder.join(TRIALS);
        let file = File::open(&path).map_err(|error| Error::cannot_read(&path, error))?;
        let (mut file, mut line) = (BufReader::new(file), Vec::new());
        let mut rows: Vec<TrialRow> = Vec::new();
        for number in 1u64.. {
            let complain =
                |what: &str| Error::bad_input(format!("{}:{number}: {what}", path.display()));
            line.clear();
            let read = file.read_until(b'\n', &mut line);
            if read.map_err(|error| Error::cannot_read(&path, error))? == 0 {
                break;
            }
            let row: TrialRow = match serde_json::from_slice(&line) {
                Ok(row) => row,
                // A kill cut this row off, so the last event's rows may be incomplete and are dropped.
                Err(_) if !line.ends_with(b"\n") => return Ok(()),
                Err(_) => {
                    return Err(complain(
                        "this is not a trial's row; run the experiment again to write it anew",
                    ));
                }
            };
            if row.format > ROW_FORMAT {
                return Err(complain(NEWER_FORMAT));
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

    /// Like [`Self::each_events_rows`], with the logged event and its facts.
    pub fn each_event(
        &self,
        visit: impl FnMut(StoredEvent) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.each_event_where(|_| true, visit)
    }

    /// Like [`Self::each_event`], for the `wanted` ids. The log is read only up to the last of them.
    pub fn each_event_where(
        &self,
        mut wanted: impl FnMut(&str) -> bool,
        mut visit: impl FnMut(StoredEvent) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let path = self.folder.join(EVENTS);
        let log = Log::open(&path)?;
        let candidates = self
            .is_comparison()
            .then(|| Log::open(&self.folder.join(CANDIDATE_EVENTS)));
        let candidates = candidates.transpose()?;
        let (mut events, mut candidates) =
            (log.scan(), candidates.iter().flat_map(Log::scan).peekable());
        let mut facts = self.facts().peekable();
        self.each_events_rows(|rows| {
            let id = &rows[0].event;
            let facts = facts.next_if(|line| line.event == *id);
            if !wanted(id) {
                return Ok(());
            }
            let lacking = || Error::cannot_read(&path, format!("it lacks event `{id}`"));
            // Events that a stopped run never reached have no rows.
            let (mut event, mut candidate) = loop {
                let (_, event) = events.next().ok_or_else(lacking)??;
                let matching = candidates
                    .next_if(|next| next.as_ref().map_or(true, |entry| entry.1.id == event.id));
                let matching = matching.transpose()?.map(|(_, matching)| matching);
                if event.id == *id {
                    break (event, matching);
                }
            };
            let is_paired = rows
                .iter()
                .all(|row| !matches!(row.outcome, Outcome::Failed(_)));
            if let Some(matching) = candidate.as_mut().filter(|_| is_paired) {
                share_fields(&mut event, matching);
            }
            visit(StoredEvent {
                event,
                candidate,
                rows,
                facts: facts.map(|line| line.facts),
            })
        })
    }

    /// The lines of `facts.jsonl`, up to any that a kill cut off.
    fn facts(&self) -> impl Iterator<Item = EventFacts> {
        let file = File::open(self.folder.join(FACTS)).into_iter();
        let lines = file.flat_map(|file| BufReader::new(file).lines());
        lines.map_while(|line| serde_json::from_str(&line.ok()?).ok())
    }
}
