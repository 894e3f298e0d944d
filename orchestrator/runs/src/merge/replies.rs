//! Answers a merge's calls: from the new journal if an earlier event made the same call, as in
//! one process, and otherwise from the event's own shard, whose line is then copied.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use reenact_analysis::{Ending, RunFacts};
use reenact_cache::{Entry, Key};
use reenact_calls::{
    Answer, CallError, Keyed, LiveCall, ModelCall, Pending, ReplySource, read_result,
};
use reenact_plan::{Error, ErrorKind, PlanRecord};
use reenact_providers::live::LiveResult;
use reenact_runfolder::{
    Extent, Folder, JOURNAL, Journal, JournalIndex, Label, Ledger, Money, Record,
};

use super::spare::{SpareReplies, is_paid};

pub struct Replies<'a> {
    fresh: Option<&'a str>,
    unconfirmed: Money,
    state: Mutex<State<'a>>,
}

struct State<'a> {
    out: PathBuf,
    journal: Journal,
    ledger: Ledger,
    failed: HashMap<Key, CallError>,
    spare: SpareReplies<'a>,
    source: Option<Source>,
    error: Option<Error>,
}

/// The journal of the shard whose events are being merged.
struct Source {
    shard: usize,
    /// The calls that are not yet copied, and whether each was paid for.
    index: JournalIndex<bool>,
}

impl<'a> Replies<'a> {
    pub fn open(
        folder: &Folder,
        plan: &'a PlanRecord,
        spare: SpareReplies<'a>,
        unconfirmed: Money,
    ) -> Result<Self, Error> {
        let opened = (folder.journal_file()).and_then(|file| Journal::open(file, |_| {}));
        let (journal, _) = opened.map_err(|error| Error::cannot_write(folder.path(), &error))?;
        Ok(Self {
            fresh: plan.fresh.as_deref(),
            unconfirmed,
            state: Mutex::new(State {
                out: folder.path().to_owned(),
                journal,
                ledger: Ledger::new(plan.prices()),
                failed: HashMap::new(),
                spare,
                source: None,
                error: None,
            }),
        })
    }

    /// Closes the current shard, and opens the one at this index.
    pub fn open_shard(&self, shard: usize) -> Result<(), Error> {
        let mut state = self.state.lock();
        state.leave_source();
        let path = &state.spare.shards[shard].path;
        let source = Source::open(shard, path)
            .map_err(|error| Error::cannot_read(&path.join(JOURNAL), error))?;
        state.source = Some(source);
        Ok(())
    }

    /// Copies all the open shard's calls that the new journal lacks.
    pub fn copy_rest(&self) -> Result<(), Error> {
        let state = &mut *self.state.lock();
        let Some(source) = &state.source else {
            return Ok(());
        };
        let path = state.spare.shards[source.shard].path.clone();
        let unreadable = |error: io::Error| Error::cannot_read(&path.join(JOURNAL), error);
        let file = source.index.file.try_clone().map_err(unreadable)?;
        let mut lines: Vec<Extent> = source.index.calls.values().map(|line| line.0).collect();
        lines.sort_by_key(|extent| extent.offset);
        for extent in lines {
            let bytes = extent.read(&file).map_err(unreadable)?;
            let line: Record =
                serde_json::from_slice(&bytes).map_err(|error| unreadable(error.into()))?;
            // A call that failed is copied as such.
            let _ = state.entry(line.key, &line.call, &line.model)?;
        }
        Ok(())
    }

    /// Why an event could not be scored.
    pub fn error(&self) -> Error {
        let unexplained = || Error::new(ErrorKind::Unexpected, "an event cannot be read again");
        self.state.lock().error.take().unwrap_or_else(unexplained)
    }

    /// Makes the journal durable, and counts what the shards paid for beyond it.
    pub fn finish(&self, folder: &Folder) -> Result<(), Error> {
        let state = &mut *self.state.lock();
        state.leave_source();
        (state.journal.sync()).map_err(|error| Error::cannot_write(&state.out, &error))?;
        state.spare.write(folder, |record| {
            state.ledger.add_record(record);
        })
    }

    pub fn facts(&self, ending: Ending) -> RunFacts {
        self.state
            .lock()
            .ledger
            .facts(ending, Some(self.unconfirmed))
    }

    fn entry(&self, key: Key, label: &Label, model: &str) -> Result<Entry, CallError> {
        let mut state = self.state.lock();
        state.entry(key, label, model).unwrap_or_else(|error| {
            state.error.get_or_insert(error);
            Err(CallError::Stopped)
        })
    }
}

impl ReplySource for Replies<'_> {
    fn call<'a>(&'a self, call: ModelCall<'a>) -> Pending<'a, Answer> {
        Box::pin(async move {
            let (_, key) = call.keyed(self.fresh);
            call.read(key, &self.entry(key, &call.label, &call.model.name)?)
        })
    }

    fn call_live<'a>(&'a self, call: LiveCall<'a>) -> Pending<'a, LiveResult> {
        Box::pin(async move {
            let call = Keyed::new(call, self.fresh);
            read_result(&self.entry(call.key, &call.request.label, call.request.tool)?)
        })
    }
}

impl State<'_> {
    fn entry(
        &mut self,
        key: Key,
        label: &Label,
        model: &str,
    ) -> Result<Result<Entry, CallError>, Error> {
        if let Some(error) = self.failed.get(&key) {
            return Ok(Err(error.clone()));
        }
        let merged = self.journal.reply(&key);
        if let Some(entry) =
            merged.map_err(|error| Error::cannot_read(&self.out.join(JOURNAL), error))?
        {
            return Ok(Ok(entry));
        }
        let Some(source) = &mut self.source else {
            return Ok(Err(CallError::Stopped));
        };
        let path = &self.spare.shards[source.shard].path;
        let unreadable = |error: io::Error| Error::cannot_read(&path.join(JOURNAL), error);
        let (extent, _) = (source.index.calls.remove(&key)).ok_or_else(|| diverged(path, label))?;
        let bytes = extent.read(&source.index.file).map_err(unreadable)?;
        let stored: Record =
            serde_json::from_slice(&bytes).map_err(|error| unreadable(error.into()))?;
        let body = source.index.request(&stored);
        let body = (body.map_err(unreadable)?).ok_or_else(|| diverged(path, label))?;
        let outcome = match (&stored.reply, &stored.reason) {
            (Some(reply), _) => Ok(reply.entry()),
            (None, Some(reason)) => {
                let error = CallError::Failed(reason.to_string().into());
                self.failed.insert(key, error.clone());
                Err(error)
            }
            (None, None) => return Err(diverged(path, label)),
        };
        let record = Record {
            status: self.spare.status_of(&stored),
            call: label.clone(),
            model: model.into(),
            ..stored
        };
        self.ledger.add_record(&record);
        (self.journal.append(record, &body))
            .map_err(|error| Error::cannot_write(&self.out, &error))?;
        Ok(outcome)
    }

    fn leave_source(&mut self) {
        if let Some(Source { shard, index }) = self.source.take() {
            let paid = index.calls.into_values().filter(|(_, is_paid)| *is_paid);
            paid.for_each(|(extent, _)| self.spare.add_unused(shard, extent));
        }
    }
}

impl Source {
    fn open(shard: usize, folder: &Path) -> io::Result<Self> {
        let file = File::open(folder.join(JOURNAL))?;
        let index = JournalIndex::open(file, |line, _| line.record.as_ref().map(is_paid))?;
        Ok(Self { shard, index })
    }
}

fn diverged(shard: &Path, label: &Label) -> Error {
    Error::bad_input(format!(
        "{} lacks a call for event `{}`. If a live tool gave it another result than it gave an earlier \
         shard, run it again into a new folder, on a cache that `reenact cache rebuild` made from the \
         shards before it; otherwise `reenact audit` says what is wrong",
        shard.display(),
        label.event
    ))
}
