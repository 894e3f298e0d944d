//! Answers a merge's calls: from the new journal if an earlier event made the same call, as in
//! one process, and otherwise from the event's own shard, whose line is then copied.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fs::File,
    io,
    path::{Path, PathBuf},
    sync::Mutex,
};

use reenact_analysis::{Ending, RunFacts};
use reenact_cache::{Entry, Key};
use reenact_providers::{Price, live::LiveResult};

use super::{
    cannot_read,
    spare::{Spare, is_paid},
};
use crate::{
    Error, ErrorKind,
    audit::Requests,
    call::{Answer, Ask, CallError, Keyed, Ledger, LiveAsk, Transcript, locked, read_result},
    folder::{
        Folder, JOURNAL,
        journal::Journal,
        record::{Extent, Label, Record, scan},
    },
    plan::PlanRecord,
};

pub struct Replies<'a> {
    fresh: Option<&'a str>,
    unconfirmed_usd: Option<f64>,
    state: Mutex<State<'a>>,
}

struct State<'a> {
    out: PathBuf,
    journal: Journal,
    prices: HashMap<&'a str, Option<Price>>,
    ledger: Ledger,
    failed: HashMap<Key, &'static str>,
    /// Why trials failed, as the fixed phrases that [`CallError`] takes.
    reasons: HashSet<&'static str>,
    spare: Spare<'a>,
    source: Option<Source>,
    trouble: Option<Error>,
}

/// The journal of the shard whose events are being merged.
struct Source {
    part: usize,
    file: File,
    requests: Requests,
    /// The last line of each key that is not yet copied, and whether it was paid for.
    lines: BTreeMap<Key, (Extent, bool)>,
}

impl<'a> Replies<'a> {
    pub fn open(
        folder: &Folder,
        plan: &'a PlanRecord,
        spare: Spare<'a>,
        unconfirmed_usd: f64,
    ) -> Result<Self, Error> {
        let opened = (folder.journal_file()).and_then(|file| Journal::open(file, |_| Ok(())));
        let (journal, _) = opened.map_err(|error| Error::cannot_write(folder.path(), &error))?;
        let is_priced = plan.prices().all(|(_, price)| price.is_some());
        Ok(Self {
            fresh: plan.fresh.as_deref(),
            unconfirmed_usd: is_priced.then_some(unconfirmed_usd),
            state: Mutex::new(State {
                out: folder.path().to_owned(),
                journal,
                prices: plan.prices().collect(),
                ledger: Ledger::default(),
                failed: HashMap::new(),
                reasons: HashSet::new(),
                spare,
                source: None,
                trouble: None,
            }),
        })
    }

    /// Leaves one shard, and opens the one at this place among the parts.
    pub fn turn_to(&self, part: usize) -> Result<(), Error> {
        let mut state = locked(&self.state);
        state.leave_source();
        let path = &state.spare.parts[part].path;
        let source = Source::open(part, path).map_err(|it| cannot_read(path, JOURNAL, &it))?;
        state.source = Some(source);
        Ok(())
    }

    /// Copies all the open shard's calls that the new journal lacks.
    pub fn copy_rest(&self) -> Result<(), Error> {
        let state = &mut *locked(&self.state);
        let Some(source) = &state.source else {
            return Ok(());
        };
        let path = state.spare.parts[source.part].path.clone();
        let unreadable = |error: io::Error| cannot_read(&path, JOURNAL, &error);
        let file = source.file.try_clone().map_err(unreadable)?;
        let mut lines: Vec<Extent> = source.lines.values().map(|line| line.0).collect();
        lines.sort_by_key(|extent| extent.offset);
        for extent in lines {
            let bytes = extent.read(&file).map_err(unreadable)?;
            let line: Record =
                serde_json::from_slice(&bytes).map_err(|it| unreadable(it.into()))?;
            // A call that failed is copied as such.
            let _ = state.entry(line.key, &line.call, &line.model)?;
        }
        Ok(())
    }

    /// Why an event could not be scored.
    pub fn trouble(&self) -> Error {
        let unexplained = || Error::new(ErrorKind::Unexpected, "an event cannot be read again");
        locked(&self.state)
            .trouble
            .take()
            .unwrap_or_else(unexplained)
    }

    /// Makes the journal durable, and counts what the shards paid for beyond it.
    pub fn finish(&self, folder: &Folder) -> Result<(), Error> {
        let state = &mut *locked(&self.state);
        state.leave_source();
        (state.journal.sync()).map_err(|error| Error::cannot_write(&state.out, &error))?;
        state.spare.write(folder, |record| {
            let price = state.prices.get(&*record.model).and_then(Option::as_ref);
            state.ledger.add_record(record, price);
        })
    }

    fn entry(&self, key: Key, label: &Label, model: &str) -> Result<Entry, CallError> {
        let mut state = locked(&self.state);
        state.entry(key, label, model).unwrap_or_else(|error| {
            state.trouble.get_or_insert(error);
            Err(CallError::Stopped)
        })
    }
}

impl Transcript for Replies<'_> {
    fn answer(&self, ask: &Ask) -> Result<Answer, CallError> {
        let (_, key) = ask.keyed(self.fresh);
        ask.read(key, &self.entry(key, &ask.label, &ask.model.name)?)
    }

    fn live_result(&self, ask: LiveAsk) -> Result<LiveResult, CallError> {
        let call = Keyed::new(ask, self.fresh);
        read_result(&self.entry(call.key, &call.ask.label, call.ask.tool)?)
    }

    fn facts(&self, ending: Ending) -> RunFacts {
        let ledger = &locked(&self.state).ledger;
        RunFacts {
            ending,
            calls: ledger.calls(),
            spent_usd: ledger.spent_usd(),
            unconfirmed_usd: self.unconfirmed_usd,
            prompt_cache_saving_usd: ledger.saved_usd(),
        }
    }
}

impl State<'_> {
    fn entry(
        &mut self,
        key: Key,
        label: &Label,
        model: &str,
    ) -> Result<Result<Entry, CallError>, Error> {
        if let Some(reason) = self.failed.get(&key) {
            return Ok(Err(CallError::Failed(reason)));
        }
        let merged = self.journal.reply(&key);
        if let Some(entry) = merged.map_err(|error| cannot_read(&self.out, JOURNAL, &error))? {
            return Ok(Ok(entry));
        }
        let Some(source) = &mut self.source else {
            return Ok(Err(CallError::Stopped));
        };
        let path = &self.spare.parts[source.part].path;
        let unreadable = |error: io::Error| cannot_read(path, JOURNAL, &error);
        let (extent, _) = (source.lines.remove(&key)).ok_or_else(|| diverged(path, label))?;
        let bytes = extent.read(&source.file).map_err(unreadable)?;
        let stored: Record = serde_json::from_slice(&bytes).map_err(|it| unreadable(it.into()))?;
        let body = source.requests.join(&source.file, &stored);
        let body = (body.map_err(unreadable)?).ok_or_else(|| diverged(path, label))?;
        let outcome = match (&stored.reply, &stored.reason) {
            (Some(reply), _) => Ok(reply.entry()),
            (None, Some(reason)) => {
                // There are only a dozen phrases, so next to nothing is leaked.
                let known = self.reasons.get(&**reason).copied();
                let reason = known.unwrap_or_else(|| reason.to_string().leak());
                self.reasons.insert(reason);
                self.failed.insert(key, reason);
                Err(CallError::Failed(reason))
            }
            (None, None) => return Err(diverged(path, label)),
        };
        let record = Record {
            status: self.spare.status_of(&stored),
            call: label.clone(),
            model: model.into(),
            ..stored
        };
        let price = self.prices.get(model).and_then(Option::as_ref);
        self.ledger.add_record(&record, price);
        (self.journal.append(record, &body)).map_err(|it| Error::cannot_write(&self.out, &it))?;
        Ok(outcome)
    }

    fn leave_source(&mut self) {
        if let Some(Source { part, lines, .. }) = self.source.take() {
            let paid = lines.into_values().filter(|(_, is_paid)| *is_paid);
            paid.for_each(|(extent, _)| self.spare.add_unused(part, extent));
        }
    }
}

impl Source {
    fn open(part: usize, folder: &Path) -> io::Result<Self> {
        let file = File::open(folder.join(JOURNAL))?;
        let (mut requests, mut lines) = (Requests::default(), BTreeMap::new());
        scan(&file, |record, extent| {
            requests.add(&record, extent);
            lines.insert(record.key, (extent, is_paid(&record)));
            Ok(())
        })?;
        Ok(Self {
            part,
            file,
            requests,
            lines,
        })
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
