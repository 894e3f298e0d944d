//! Explains why a run's calls missed the cache, by comparing each with the same call of an earlier
//! run.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use reenact_cache::Key;
use reenact_document::{Document, Table};
use reenact_plan::Error;
use reenact_runfolder::{
    CallStatus, JOURNAL, JournalIndex, Label, Purpose, Record, folders_before, is_intact, read_plan,
};
use reenact_wire::{Request, Role, read_request};
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

const PARTS: [&str; 11] = [
    "the API",
    "the base URL",
    "the seed or the attempt",
    "--fresh",
    "the model",
    "the system prompt",
    "the tools",
    "the messages",
    "the settings",
    "the live tool's address or command",
    "the live tool's version",
];

/// A run's hits, and its misses by cause.
#[derive(Debug, Serialize)]
pub struct Explanation {
    earlier: PathBuf,
    hits: u64,
    misses: Vec<Misses>,
}

#[derive(Debug, Serialize)]
struct Misses {
    arm: Option<String>,
    purpose: &'static str,
    reason: String,
    calls: u64,
    first_event: String,
}

/// A call, reduced to a hash of each of [`PARTS`].
struct Fingerprint {
    identity: Identity,
    key: Key,
    was_answered: bool,
    parts: [u64; PARTS.len()],
}

/// The event, arm, repeat and purpose, which identify the same call in another run.
type Identity = (String, Option<String>, u32, Purpose);

/// Compares `run` with `earlier`, by default the run folder before it.
pub fn explain(run: &Path, earlier: Option<&Path>) -> Result<Explanation, Error> {
    let earlier = match earlier {
        Some(folder) => folder.to_owned(),
        None => folder_before(run)?,
    };
    let mut before = HashMap::new();
    each_call(&earlier, |_, fingerprint| {
        before
            .entry(fingerprint.identity.clone())
            .or_insert_with(Vec::new)
            .push(fingerprint);
    })?;
    let (mut hits, mut misses) = (0, BTreeMap::new());
    each_call(run, |record, fingerprint| {
        if record.status == CallStatus::Cached {
            hits += 1;
            return;
        }
        let before = before.get(&fingerprint.identity);
        let reason = reason(&fingerprint, before.map_or(&[], Vec::as_slice));
        let group = (
            record.call.arm.as_deref().map(str::to_owned),
            purpose(&record.call),
            reason,
        );
        misses
            .entry(group)
            .or_insert_with(|| (0, record.call.event.to_string()))
            .0 += 1;
    })?;
    let misses = misses
        .into_iter()
        .map(|((arm, purpose, reason), (calls, first_event))| Misses {
            arm,
            purpose,
            reason,
            calls,
            first_event,
        });
    Ok(Explanation {
        earlier,
        hits,
        misses: misses.collect(),
    })
}

fn reason(now: &Fingerprint, before: &[Fingerprint]) -> String {
    if let Some(same) = before.iter().find(|earlier| earlier.key == now.key) {
        return if same.was_answered {
            "nothing changed, but this cache lacked it"
        } else {
            "it failed before"
        }
        .to_owned();
    }
    let differing = |earlier: &Fingerprint| -> Vec<&str> {
        PARTS
            .iter()
            .zip(now.parts.iter().zip(earlier.parts))
            .filter(|(_, (now, then))| **now != *then)
            .map(|(part, _)| *part)
            .collect()
    };
    match before.iter().map(differing).min_by_key(Vec::len) {
        Some(parts) if parts.is_empty() => "changed: the spelling of the request".to_owned(),
        Some(parts) => format!("changed: {}", parts.join(", ")),
        None => "the earlier run has no such call".to_owned(),
    }
}

fn each_call(folder: &Path, mut visit: impl FnMut(&Record, Fingerprint)) -> Result<(), Error> {
    let not_a_run = || {
        Error::bad_input(format!(
            "{} is not a run folder; name one that `reenact run` wrote",
            folder.display()
        ))
    };
    let fresh = read_plan(folder)?.ok_or_else(not_a_run)?.fresh;
    let path = folder.join(JOURNAL);
    let mut read = || -> io::Result<()> {
        let mut calls = Vec::new();
        let mut index = JournalIndex::<()>::open(File::open(&path)?, |line, _| {
            let is_call = !matches!(
                line.record.as_ref()?.status,
                CallStatus::Sending | CallStatus::Unsent
            );
            calls.extend((is_call && is_intact(line.bytes)).then_some(line.extent));
            None
        })?;
        for extent in calls {
            let bytes = extent.read(&index.file)?;
            let record: Record = serde_json::from_slice(&bytes)?;
            let body = index.request(&record)?.unwrap_or_default();
            visit(&record, fingerprint(&record, body, fresh.as_deref()));
        }
        Ok(())
    };
    let cannot_read = |error| Error::bad_input(format!("cannot read {}: {error}", path.display()));
    read().map_err(cannot_read)
}

fn fingerprint(record: &Record, body: String, fresh: Option<&str>) -> Fingerprint {
    let request = (record.api).and_then(|api| read_request(api, body.as_bytes()).ok());
    let Request {
        model,
        messages,
        tools,
        params,
        output,
        forbid_tool_calls,
    } = &request.unwrap_or_default().0;
    let (system, others): (Vec<_>, Vec<_>) = messages
        .iter()
        .partition(|message| matches!(message.role, Role::System | Role::Developer));
    let settings = (params, output, forbid_tool_calls);
    let is_live = record.call.purpose == Purpose::Live;
    let parts: [&dyn std::fmt::Debug; PARTS.len()] = [
        &record.api,
        &(!is_live).then_some(&record.endpoint),
        &(!is_live).then_some(&record.draw),
        &fresh,
        model,
        &system,
        tools,
        &others,
        &settings,
        &is_live.then_some(&record.endpoint),
        &is_live.then_some(&record.draw),
    ];
    Fingerprint {
        identity: identity(&record.call, body),
        key: record.key,
        was_answered: record.reply.is_some(),
        parts: parts.map(|part| xxh3_64(format!("{part:?}").as_bytes())),
    }
}

fn identity(call: &Label, body: String) -> Identity {
    if call.purpose == Purpose::Live {
        // Trials share a live call, and its label names whichever happened to ask first.
        return (body, None, 0, Purpose::Live);
    }
    (
        call.event.to_string(),
        call.arm.as_deref().map(str::to_owned),
        call.repeat,
        call.purpose.clone(),
    )
}

fn purpose(call: &Label) -> &'static str {
    match call.purpose {
        Purpose::Replay { .. } => "replay",
        Purpose::Judge { .. } => "judge",
        Purpose::Probe { .. } => "probe",
        Purpose::Extract => "extract",
        Purpose::Write => "write",
        Purpose::Live => "live",
    }
}

fn folder_before(run: &Path) -> Result<PathBuf, Error> {
    folders_before(run).into_iter().next().ok_or_else(|| {
        Error::bad_input(format!(
            "no run folder comes before {}; name the earlier run after it",
            run.display()
        ))
    })
}

impl Explanation {
    pub fn document(&self) -> Document {
        let missed: u64 = self.misses.iter().map(|misses| misses.calls).sum();
        let mut document = Document::new("Cache misses");
        document.paragraph(format!(
            "{} calls hit the cache, and {missed} missed it. Compared with {}.",
            self.hits,
            self.earlier.display()
        ));
        let mut table = Table::new()
            .text(&["Arm", "Call"])
            .figures(&["Misses"])
            .text(&["Why", "First event"]);
        for misses in &self.misses {
            let (arm, calls) = (
                misses.arm.as_deref().unwrap_or("-"),
                misses.calls.to_string(),
            );
            table.row([
                arm,
                misses.purpose,
                &calls,
                &misses.reason,
                &misses.first_event,
            ]);
        }
        document.table(table);
        document
    }
}
