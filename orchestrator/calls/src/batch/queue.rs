//! The calls that wait for a batch, kept on disk until they are submitted.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::mem;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use reenact_cache::{Draw, Key};
use reenact_events::seeded;
use reenact_plan::Model;
use reenact_runfolder::{Extent, Label, Money};
use serde::{Deserialize, Serialize};

use crate::call::ModelCall;

/// One call, as a line of the queue or of a batch's requests.
#[derive(Serialize, Deserialize)]
pub struct Queued<'a> {
    pub key: Key,
    #[serde(borrow)]
    pub model: Cow<'a, str>,
    #[serde(borrow)]
    pub call: Label<'a>,
    pub draw: Cow<'a, Draw>,
    /// The most that it can cost in a batch.
    pub worst_usd: f64,
    #[serde(borrow)]
    pub body: Cow<'a, str>,
}

#[derive(Default)]
pub struct CallQueue(Mutex<State>);

#[derive(Default)]
struct State {
    /// Set once the run batches its calls.
    folder: Option<PathBuf>,
    /// Models whose provider has no batch API.
    direct: HashSet<String>,
    keys: HashSet<Key>,
    file: Option<BufWriter<File>>,
    length: u64,
    calls: Vec<QueueEntry>,
}

/// Where a call is in the queue's file, and what decides its priority.
pub struct QueueEntry {
    /// The same for all of an event's calls, in every round.
    pub event_rank: u64,
    pub key: Key,
    pub extent: Extent,
    pub worst: Money,
}

/// The calls that one pass queued.
pub struct QueuedCalls {
    pub file: File,
    pub calls: Vec<QueueEntry>,
}

impl CallQueue {
    pub fn open(&self, folder: &Path) {
        self.0.lock().folder = Some(folder.to_owned());
    }

    /// Whether this model's calls are batched.
    pub fn takes(&self, model: &Model) -> bool {
        let state = self.0.lock();
        state.folder.is_some() && !state.direct.contains(&model.name)
    }

    pub fn call_directly(&self, model: &Model) {
        self.0.lock().direct.insert(model.name.clone());
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().calls.is_empty()
    }

    pub fn add(&self, call: &ModelCall, key: Key, body: &[u8], worst: Money) -> io::Result<()> {
        let state = &mut *self.0.lock();
        if !state.keys.insert(key) {
            return Ok(());
        }
        let mut line = serde_json::to_vec(&Queued {
            key,
            model: call.model.name.as_str().into(),
            call: call.label.clone(),
            draw: Cow::Borrowed(&call.draw),
            worst_usd: worst.usd(),
            body: std::str::from_utf8(body).map_err(io::Error::other)?.into(),
        })?;
        line.push(b'\n');
        let file = match &mut state.file {
            Some(file) => file,
            unopened => {
                let folder = state.folder.as_deref().ok_or(io::ErrorKind::NotFound)?;
                unopened.insert(BufWriter::new(tempfile::tempfile_in(folder)?))
            }
        };
        file.write_all(&line)?;
        let extent = Extent {
            offset: state.length,
            length: u32::try_from(line.len()).map_err(io::Error::other)?,
        };
        state.length += u64::from(extent.length);
        state.calls.push(QueueEntry {
            event_rank: seeded(0, &[&call.label.event]),
            key,
            extent,
            worst,
        });
        Ok(())
    }

    /// Empties the queue.
    pub fn take(&self) -> io::Result<Option<QueuedCalls>> {
        let mut state = self.0.lock();
        (state.keys, state.length) = (HashSet::new(), 0);
        let calls = mem::take(&mut state.calls);
        let Some(file) = state.file.take() else {
            return Ok(None);
        };
        let file = file.into_inner()?;
        Ok(Some(QueuedCalls { file, calls }))
    }
}

/// Visits each call in a file of them.
pub fn scan(mut file: &File, mut visit: impl FnMut(Queued, Extent)) -> io::Result<()> {
    file.rewind()?;
    let (mut reader, mut line, mut offset) = (BufReader::new(file), Vec::new(), 0);
    while reader.read_until(b'\n', &mut line)? > 0 {
        let length = u32::try_from(line.len()).map_err(io::Error::other)?;
        visit(serde_json::from_slice(&line)?, Extent { offset, length });
        offset += u64::from(length);
        line.clear();
    }
    Ok(())
}

impl QueuedCalls {
    /// The first `count` calls, by model.
    pub fn by_model(&self, count: usize) -> io::Result<BTreeMap<String, Vec<Extent>>> {
        let mut models = BTreeMap::<_, Vec<_>>::new();
        let chosen = self.calls.iter().take(count);
        let chosen: HashSet<u64> = chosen.map(|call| call.extent.offset).collect();
        scan(&self.file, |call, extent| {
            if chosen.contains(&{ extent.offset }) {
                (models.entry(call.model.into_owned()).or_default()).push(extent);
            }
        })?;
        Ok(models)
    }
}
