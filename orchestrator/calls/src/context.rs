//! The state that all of a run's calls share.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::pin::pin;
use std::sync::{Arc, Once, OnceLock};
use std::{fmt, io};

use futures_util::future::{Either, select};
use parking_lot::Mutex;
use reenact_analysis::{Ending, RunFacts};
use reenact_cache::{Entry, Key, Refill, Store};
use reenact_plan::{CANNOT_WRITE, CallNeeds, Error};
use reenact_providers::live::LiveCause;
use reenact_providers::{Cause, Halt};
use reenact_runfolder::{CallStatus, Folder, Journal, Ledger, Money, Record, StoredReply};
use reenact_wire::Usage;

use crate::batch::queue::CallQueue;
use crate::budget::Budget;
use crate::call::{CallError, ModelCall};
use crate::connect::ModelConnections;
use crate::earlier::{failed_calls, unfinished_spend};
use crate::hints::Hinter;
use crate::live::connect::LiveConnections;
use crate::options::Options;
use crate::order::CallOrder;
use crate::progress::{Counts, Forecast, Observer, Progress};

/// What the journal says of a call that got no reply.
pub(crate) struct Failed {
    pub error: String,
    pub reason: Option<&'static str>,
}

/// What the runs of one command share.
#[derive(Clone, Copy)]
pub struct Resources<'a> {
    pub connections: &'a ModelConnections,
    /// The live tools, which are checked before anything is paid for.
    pub live: Option<&'a LiveConnections>,
    pub cache: &'a dyn Store,
    pub options: &'a Options,
}

/// A run's journal and budget, with the cache and the connections to providers.
pub struct RunContext<'a> {
    pub(crate) connections: &'a ModelConnections,
    pub(crate) live: Option<&'a LiveConnections>,
    pub(crate) cache: &'a dyn Store,
    pub(crate) observer: &'a Observer,
    pub(crate) fresh: Option<String>,
    pub(crate) forecast: Forecast,
    pub(crate) is_approved: OnceLock<bool>,
    interrupt: &'a Halt,
    notes_prices: bool,
    pub(crate) journal: Mutex<Journal>,
    pub(crate) ledger: Mutex<Ledger>,
    pub(crate) budget: Budget,
    pub(crate) hinter: Hinter,
    pub(crate) order: CallOrder,
    pub(crate) queue: CallQueue,
    /// A lock for each key being sent, so that equal calls are bought once.
    pub(crate) key_locks: Mutex<HashMap<Key, Arc<tokio::sync::Mutex<()>>>>,
    /// Calls given up on, which this run does not try again.
    pub(crate) failed: Mutex<HashMap<Key, &'static str>>,
    /// Calls that an earlier run gave up on.
    pub(crate) failed_before: HashSet<Key>,
    pub(crate) reported: Mutex<HashSet<(String, Cause)>>,
    pub(crate) reported_live: Mutex<HashSet<(String, LiveCause)>>,
    pub(crate) reported_write: Once,
    pub(crate) reported_wait: Once,
    pub(crate) halt: Halt,
    stop_reason: OnceLock<String>,
}

impl<'a> RunContext<'a> {
    /// Opens the folder's journal, so that a resumed run keeps its replies and its spend.
    pub fn open(
        needs: CallNeeds,
        folder: &Folder,
        fresh: Option<String>,
        resources: Resources<'a>,
    ) -> Result<Self, Error> {
        let (cache, options) = (resources.cache, resources.options);
        let observer = &options.observer;
        let mut ledger = Ledger::new(needs.prices());
        let mut refill = Refill::new(cache);
        let count = |record: &Record| {
            ledger.add_record(record);
            // The cache may lack a journal's reply, after a kill or the loss of the cache.
            if let Some(reply) = &record.reply {
                refill.push(record.key, reply.entry());
            }
        };
        let cannot_write = |error| Error::cannot_write(folder.path(), &error);
        let (journal, scan) = folder
            .journal_file()
            .and_then(|file| Journal::open(file, count))
            .map_err(cannot_write)?;
        refill.finish()?;
        let mut spent = ledger.known_spend();
        if scan.unreadable_lines > 0 {
            let lines = scan.unreadable_lines;
            observer.notice(format!(
                "{lines} lines of the journal cannot be read or were altered. They count against the budget, \
                 and their calls come from the cache or are made again."
            ));
            let with_them = |file| Ledger::new(needs.prices()).spend_in(&file);
            spent = folder
                .journal_file()
                .and_then(with_them)
                .map_err(cannot_write)?;
        }
        spent += options.spent_elsewhere;
        if options.out.is_none() {
            spent += unfinished_spend(folder.path(), needs, observer)?;
        }
        let mut failed_before = ledger.failed_keys().clone();
        failed_before.extend(failed_calls(folder.path()));
        let budget = Budget::open(needs.budget_usd, spent, folder.path());
        Ok(Self {
            connections: resources.connections,
            live: resources.live,
            interrupt: &options.interrupt,
            cache,
            observer,
            fresh,
            forecast: Forecast::new(needs.estimate, needs.budget_usd, needs.models),
            is_approved: OnceLock::new(),
            notes_prices: false,
            journal: Mutex::new(journal),
            failed_before,
            ledger: Mutex::new(ledger),
            budget: budget.map_err(cannot_write)?,
            hinter: Hinter::default(),
            order: CallOrder::default(),
            queue: CallQueue::default(),
            key_locks: Mutex::default(),
            failed: Mutex::default(),
            reported: Mutex::default(),
            reported_live: Mutex::default(),
            reported_write: Once::new(),
            reported_wait: Once::new(),
            halt: Halt::default(),
            stop_reason: OnceLock::new(),
        })
    }

    /// Writes each call's price beside it, so that a later plan with other models knows the spend.
    pub fn noting_prices(self) -> Self {
        Self {
            notes_prices: true,
            ..self
        }
    }

    /// Runs `work`. An interrupt stops new calls but lets `work` end, so that no paid reply is lost.
    pub async fn until_interrupted<T>(&self, work: impl Future<Output = T>) -> T {
        match select(pin!(self.interrupt.raised()), pin!(work)).await {
            Either::Right((result, _)) => result,
            Either::Left(((), rest)) => {
                self.stop("it was interrupted");
                rest.await
            }
        }
    }

    pub(crate) fn journaled(&self, key: &Key) -> Result<Option<Entry>, CallError> {
        let entry = self.journal.lock().reply(key);
        entry.map_err(|error| self.stop(format!("cannot read the run's journal: {error}")))
    }

    pub(crate) fn journal(
        &self,
        call: &ModelCall,
        key: Key,
        body: &[u8],
        status: CallStatus,
        outcome: Result<(&Entry, Option<Usage>), Failed>,
    ) -> Result<(), CallError> {
        let (model, provider) = (call.model, &call.model.provider);
        let (label, api) = (call.label.clone(), Some(provider.api));
        let endpoint = &provider.endpoint;
        let mut record = Record::new(key, status, label, &model.name, api, endpoint, &call.draw);
        record.price = model.price.clone().filter(|_| self.notes_prices);
        let body = std::str::from_utf8(body).map_err(io::Error::other);
        let body = body.map_err(|error| self.stop_for_disk(&error))?;
        self.append(record, body, outcome)
    }

    /// Completes a record with its outcome, and appends it to the journal.
    pub(crate) fn append<'r>(
        &self,
        mut record: Record<'r>,
        body: &'r str,
        outcome: Result<(&'r Entry, Option<Usage>), Failed>,
    ) -> Result<(), CallError> {
        let append = || -> io::Result<()> {
            match outcome {
                Ok((entry, usage)) => record.reply = Some(StoredReply::new(entry, usage)?),
                Err(Failed { error, reason }) => {
                    (record.error, record.reason) = (Some(error), reason.map(Cow::from))
                }
            }
            self.journal.lock().append(record, body)
        };
        append().map_err(|error| self.stop_for_disk(&error))
    }

    pub(crate) fn report(&self) {
        let ledger = self.ledger.lock();
        let (calls, spent_usd) = (ledger.calls(), ledger.spent_usd());
        drop(ledger);
        self.observer.emit(Progress::Calls(Counts {
            sent: calls.sent,
            cached: calls.cached,
            failed: calls.failed,
            expected: self.forecast.calls,
            spent_usd,
        }));
    }

    /// Sends nothing more. Calls in flight finish, since they are paid for. The first reason is kept.
    pub fn stop(&self, reason: impl fmt::Display) -> CallError {
        self.stop_reason.get_or_init(|| reason.to_string());
        self.halt.raise();
        CallError::Stopped
    }

    pub(crate) fn stop_for_disk(&self, error: &io::Error) -> CallError {
        self.stop(format!(
            "{CANNOT_WRITE} to the run folder: {error}; free some space on its disk"
        ))
    }

    /// Whether this much of the budget is still unspent.
    pub fn can_spend(&self, usd: f64) -> bool {
        self.budget.has_left(Money::from_usd(usd))
    }

    pub fn is_stopping(&self) -> bool {
        self.stop_reason.get().is_some()
    }

    pub fn stop_reason(&self) -> Option<&str> {
        self.stop_reason.get().map(String::as_str)
    }

    /// Makes every reply durable, and stops the run if that fails.
    pub fn sync(&self) {
        if let Err(error) = self.journal.lock().sync() {
            self.stop_for_disk(&error);
        }
        if let Err(error) = self.cache.flush() {
            self.stop(error);
        }
    }

    pub fn facts(&self, ending: Ending) -> RunFacts {
        self.ledger
            .lock()
            .facts(ending, Some(self.budget.unconfirmed()))
    }
}
