//! Writes the recorded events with their flags joined in.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use reenact_events::MAX_EVENT_BYTES;
use reenact_plan::{Error, ErrorKind};
use reenact_runfolder::{Kind, Output};
use serde_json::{Map, Value, json};

use super::feedback::LatestFeedback;
use super::tally::{is_answer, is_measured};
use crate::folder::names::{EVENTS, MANIFEST};
use crate::folder::read::FolderReader;
use crate::folder::rows::{Served, Turn};
use crate::id::EventId;
use crate::settings::Canary;
use crate::settings::written::Keep;

const CORRECTED: &str = "corrected";

type Line = Map<String, Value>;

const EXPORT: Kind = Kind {
    is_own: |file| Ok(first_line(file)?.is_some_and(|line| is_exported(&line))),
    unlike: "`--events` did not write",
    is_private: true,
};

/// Where the events may be written.
#[derive(Debug)]
pub struct Export(Output);

impl Export {
    /// Refuses any file but an earlier export. `others` are the command's other files.
    pub fn new<'a>(
        path: &Path,
        others: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Self, Error> {
        Output::new(path, EXPORT, others).map(Self)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// The id of the first event in the export that this one replaces, if that export has text.
    fn first_held(&self) -> Option<EventId> {
        let file = self
            .path()
            .is_file()
            .then(|| File::open(self.path()))?
            .ok()?;
        let line = first_line(&mut BufReader::new(file)).ok()??;
        id(&line).filter(|_| line.contains_key("messages"))
    }

    /// Writes the file atomically, readable only by its owner, and returns a note for the report.
    pub fn write(
        &self,
        canary: &Canary,
        stored: &FolderReader,
        latest: &LatestFeedback,
    ) -> Result<String, Error> {
        // The error must not be `Incomplete`, which for a canary means that its judges were cut
        // short.
        let unexpected = |cause: Error| Error::new(ErrorKind::Unexpected, cause);
        let failed = |cause: io::Error| unexpected(self.0.failure(&cause));
        let (mut draft, mut count) = (self.0.draft().map_err(unexpected)?, 0_u64);
        let mut write = |line: Value| {
            count += 1;
            writeln!(draft, "{line}").map_err(failed)
        };
        let mut unmatched = self.first_held();
        let (kind, unread) = match canary.keep {
            Keep::Text => {
                let mut lines = stored.lines::<Line>(EVENTS)?;
                for line in lines.by_ref() {
                    let line = line?;
                    unmatched.take_if(|first| id(&line) == Some(*first));
                    write(with_flag(line, latest))?;
                }
                ("Events", lines.damaged())
            }
            Keep::Telemetry => {
                (stored.turns()?)
                    .try_for_each(|turn| telemetry(&turn?, latest).map_or(Ok(()), &mut write))?;
                ("Rows of telemetry, with no text,", 0)
            }
        };
        if unmatched.is_some() {
            let why = "it holds events that the canary's folder does not; name another";
            return Err(self.0.refusal(why));
        }
        draft.finish().map_err(unexpected)?;
        let mut note = format!("{kind} written to {}: {count}.", self.path().display());
        if unread > 0 {
            note += &format!(" Damaged lines left out: {unread}.");
        }
        Ok(note)
    }
}

/// Whether this is a canary's own log, whose flags only an export joins in.
pub fn lacks_its_flags(events: &Path) -> bool {
    events.ends_with(EVENTS) && events.with_file_name(MANIFEST).is_file()
}

fn id(line: &Line) -> Option<EventId> {
    line.get("id")?.as_str()?.parse().ok()
}

fn with_flag(mut line: Line, latest: &LatestFeedback) -> Value {
    let corrected = id(&line).and_then(|id| latest.corrected(&id));
    line.insert(CORRECTED.into(), json!(corrected));
    Value::Object(line)
}

/// A row of telemetry with the column names that `reenact observe` knows, if the turn was answered.
fn telemetry(turn: &Turn, latest: &LatestFeedback) -> Option<Value> {
    let corrected = latest.corrected(&turn.id);
    let measured = is_measured(turn).then_some(turn);
    is_answer(turn, corrected).then(|| {
        json!({
            "id": turn.id,
            "model": turn.model,
            "conversation": turn.conversation.map(|hash| format!("{hash:016x}")),
            "time": format!("{:.3}", turn.time),
            "arm": turn.id.randomised().map(|assignment| assignment.arm),
            "substituted": (turn.served == Served::Substituted).then_some("true"),
            CORRECTED: corrected,
            "input_tokens": measured.and_then(|turn| turn.input_tokens),
            "output_tokens": measured.and_then(|turn| turn.output_tokens),
            "tool_calls": measured.and_then(|turn| turn.tool_calls),
            "latency_ms": measured.and_then(|turn| turn.latency_ms),
        })
    })
}

fn first_line(file: &mut dyn BufRead) -> io::Result<Option<Line>> {
    let mut first = Vec::new();
    file.take(MAX_EVENT_BYTES).read_until(b'\n', &mut first)?;
    Ok(serde_json::from_slice(&first).ok())
}

/// A canary's own events have no `corrected`, and its flags have no `model`.
fn is_exported(line: &Line) -> bool {
    let has = |key| line.contains_key(key);
    id(line).is_some() && has(CORRECTED) && has("model")
}
