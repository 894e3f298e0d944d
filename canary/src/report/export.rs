//! Writes the recorded events with their flags joined in.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use reenact_events::MAX_EVENT_BYTES;
use reenact_orchestrator::{Error, ErrorKind, internal::canary::file::error};
use serde_json::{Map, Value, json};
use tempfile::NamedTempFile;

use super::input::exposure;
use super::marks::Marks;
use super::tally::{is_answer, is_measured};
use crate::folder::{EVENTS, MANIFEST, Served, Stored, Turn};
use crate::id::EventId;
use crate::settings::{Canary, Keep};

const CORRECTED: &str = "corrected";

type Line = Map<String, Value>;

/// Where the events may be written.
#[derive(Debug)]
pub struct Export {
    path: PathBuf,
    /// The first event of the export that it replaces, if that has text.
    first_held: Option<EventId>,
}

impl Export {
    /// Refuses the canary's folder, and any file but an earlier export, so that a slip cannot
    /// replace a log.
    pub fn new(canary: &Canary, path: &Path) -> Result<Self, Error> {
        let refuse = |why: &str| Err(unwritable(ErrorKind::BadInput, path, why));
        if resolved(path).starts_with(resolved(&canary.out)) {
            return refuse("it is in the canary's own folder; name a file outside that");
        }
        if path == Path::new("-") || (path.exists() && !path.is_file()) {
            return refuse("it is not a file; name one, such as flagged.jsonl");
        }
        let first = match path.exists().then(|| first_line(path)).transpose() {
            Ok(first) => first.unwrap_or_default(),
            Err(cause) => return refuse(&format!("{cause}; name a file that you can read")),
        };
        let exported = serde_json::from_slice(&first).ok().filter(is_exported);
        if exported.is_none() && !first.is_empty() {
            return refuse("that would replace a file that `--events` did not write; name another");
        }
        let with_text = exported.filter(|line| line.contains_key("messages"));
        Ok(Self {
            path: path.to_owned(),
            first_held: with_text.as_ref().and_then(id),
        })
    }

    /// As it was given.
    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Writes it whole or not at all, for its owner alone, and gives the note that says so.
    pub(super) fn write(
        &self,
        canary: &Canary,
        stored: &Stored,
        marks: &Marks,
    ) -> Result<String, Error> {
        let failed = |cause: io::Error| {
            let why = format!("{cause}; choose a place that you can write to");
            unwritable(ErrorKind::Unexpected, &self.path, &why)
        };
        let path = resolved(&self.path);
        let folder = path.parent().unwrap_or(&path);
        let draft = fs::create_dir_all(folder).and_then(|()| NamedTempFile::new_in(folder));
        let draft = draft.map_err(failed)?;
        let (mut writer, mut count) = (BufWriter::new(draft.as_file()), 0_u64);
        let mut write = |line: Value| {
            count += 1;
            writeln!(writer, "{line}").map_err(failed)
        };
        let mut unmet = self.first_held;
        let (kind, unread) = match canary.keep {
            Keep::Text => {
                let mut lines = stored.lines::<Line>(EVENTS)?;
                for line in lines.by_ref() {
                    let line = line?;
                    unmet.take_if(|first| id(&line) == Some(*first));
                    write(with_flag(line, marks))?;
                }
                ("Events", lines.damaged())
            }
            Keep::Telemetry => {
                (stored.turns()?)
                    .try_for_each(|turn| telemetry(&turn?, marks).map_or(Ok(()), &mut write))?;
                ("Rows of telemetry, with no text,", 0)
            }
        };
        if unmet.is_some() {
            let why = "it holds events that the canary's folder does not; name another";
            return Err(unwritable(ErrorKind::BadInput, &self.path, why));
        }
        writer.flush().map_err(failed)?;
        drop(writer);
        draft.persist(&path).map_err(|it| failed(it.error))?;
        let mut note = format!("{kind} written to {}: {count}.", self.path.display());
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

fn with_flag(mut line: Line, marks: &Marks) -> Value {
    let corrected = id(&line).and_then(|id| marks.corrected(&id));
    line.insert(CORRECTED.into(), json!(corrected));
    Value::Object(line)
}

/// An answer, under the names that `reenact observe` knows.
fn telemetry(turn: &Turn, marks: &Marks) -> Option<Value> {
    let corrected = marks.corrected(&turn.id);
    let measured = is_measured(turn).then_some(turn);
    is_answer(turn, corrected).then(|| {
        json!({
            "id": turn.id,
            "model": turn.model,
            "conversation": turn.conversation.map(|hash| format!("{hash:016x}")),
            "time": format!("{:.3}", turn.time),
            "arm": exposure(&turn.id).and(turn.id.assignment()).map(|it| it.arm),
            "substituted": (turn.served == Served::Substituted).then_some("true"),
            CORRECTED: corrected,
            "input_tokens": measured.and_then(|it| it.input_tokens),
            "output_tokens": measured.and_then(|it| it.output_tokens),
            "tool_calls": measured.and_then(|it| it.tool_calls),
            "latency_ms": measured.and_then(|it| it.latency_ms),
        })
    })
}

fn first_line(path: &Path) -> io::Result<Vec<u8>> {
    let mut first = Vec::new();
    BufReader::new(File::open(path)?.take(MAX_EVENT_BYTES)).read_until(b'\n', &mut first)?;
    Ok(first)
}

/// A canary's own events have no `corrected`, and its flags have no `model`.
fn is_exported(line: &Line) -> bool {
    id(line).is_some() && line.contains_key(CORRECTED) && line.contains_key("model")
}

/// Where a path leads, through links and `..`, though its end may not exist yet.
fn resolved(path: &Path) -> PathBuf {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    whole.components().fold(PathBuf::new(), |mut real, part| {
        if part == std::path::Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
        }
        real.canonicalize().unwrap_or(real)
    })
}

fn unwritable(kind: ErrorKind, path: &Path, why: &str) -> Error {
    error(
        kind,
        format!("cannot write the events to {}: {why}", path.display()),
    )
}
