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
use reenact_providers::live::{LiveCause, LiveResult};
use reenact_providers::{Cause, Halt};
use reenact_runfolder::{CallStatus, Folder, Journal, Ledger, Money, Record, StoredReply};
use reenact_wire::Usage;

use crate::batch::spool::Spool;
use crate::budget::Budget;
use crate::call::{Answer, CallError, ModelCall};
use crate::claim::Claimed;
use crate::connect::ModelConnections;
use crate::earlier::{failed_calls, unfinished_spend};
use crate::hints::Hinter;
use crate::live::connect::LiveConnections;
use crate::live_call::LiveCall;
use crate::options::Options;
use crate::progress::{Counts, Forecast, Observer, Progress};
use crate::source::{Pending, ReplySource};

/// What the journal says of a call that got no reply.
pub(crate) struct Failed {
    pub error: String,
    pub reason: Option<&'static str>,
}

/// What the runs of one command share.
#[derive(Clone, Copy)]
pub struct Resources<'a> {
    pub lines: &'a ModelConnections,
    /// The live tools, which are checked before anything is paid for.
    pub live: Option<&'a LiveConnections>,
    pub cache: &'a dyn Store,
    pub options: &'a Options,
}

/// A run's journal and budget, with the cache and the connections to providers.
pub struct RunContext<'a> {
    pub lines: &'a ModelConnections,
    pub live: Option<&'a LiveConnections>,
    pub cache: &'a dyn Store,
    pub observer: &'a Observer,
    pub fresh: Option<String>,
    pub forecast: Forecast,
    pub is_approved: OnceLock<bool>,
    interrupt: &'a Halt,
    pub notes_prices: bool,
    pub journal: Mutex<Journal>,
    pub ledger: Mutex<Ledger>,
    pub budget: Budget,
    pub hinter: Hinter,
    pub spool: Spool,
    /// A lock for each key being sent, so that equal calls are bought once.
    pub flights: Mutex<HashMap<Key, Arc<tokio::sync::Mutex<()>>>>,
    /// Calls given up on, which this run does not try again.
    pub failed: Mutex<HashMap<Key, &'static str>>,
    /// Calls that an earlier run gave up on.
    pub failed_before: HashSet<Key>,
    pub noticed: Mutex<HashSet<(String, Cause)>>,
    pub noticed_live: Mutex<HashSet<(String, LiveCause)>>,
    pub noticed_write: Once,
    pub noticed_wait: Once,
    pub halt: Halt,
    stop_reason: OnceLock<String>,
}

impl<'a> RunContext<'a> {
    /// Opens the folder's journal, so that a resumed run keeps its replies and its spend.
    pub fn open(
        order: CallNeeds,
        folder: &Folder,
        fresh: Option<String>,
        resources: Resources<'a>,
    ) -> Result<Self, Error> {
        let Resources {
            lines,
            live,
            cache,
            options,
        } = resources;
        let observer = &options.observer;
        let mut ledger = Ledger::new(order.prices());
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
            let with_them = |file| Ledger::new(order.prices()).spend_in(&file);
            spent = folder
                .journal_file()
                .and_then(with_them)
                .map_err(cannot_write)?;
        }
        if options.out.is_none() {
            spent += unfinished_spend(folder.path(), order, observer)?;
        }
        let mut failed_before = ledger.failed_keys().clone();
        failed_before.extend(failed_calls(folder.path()));
        let budget = Budget::open(order.budget_usd, spent, folder.path());
        Ok(Self {
            lines,
            live,
            interrupt: &options.interrupt.0,
            cache,
            observer,
            fresh,
            forecast: Forecast::new(order.estimate, order.budget_usd, order.models),
            is_approved: OnceLock::new(),
            notes_prices: false,
            journal: Mutex::new(journal),
            failed_before,
            ledger: Mutex::new(ledger),
            budget: budget.map_err(cannot_write)?,
            hinter: Hinter::default(),
            spool: Spool::default(),
            flights: Mutex::default(),
            failed: Mutex::default(),
            noticed: Mutex::default(),
            noticed_live: Mutex::default(),
            noticed_write: Once::new(),
            noticed_wait: Once::new(),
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

    async fn call_model(&self, ask: ModelCall<'_>) -> Result<Answer, CallError> {
        if self.is_stopping() {
            return Err(CallError::Stopped);
        }
        let (body, key) = ask.keyed(self.fresh.as_deref());
        let flight = self.flights.lock().entry(key).or_default().clone();
        let turn = flight.lock().await;
        let answer = match self.stored(&ask, key, &body).await {
            Ok(Some(answer)) => Ok(answer),
            Ok(None) if self.spool.takes(ask.model) => Err(self.set_aside(&ask, key, body)),
            // This is boxed because it is most of the future's size, and a cached call never needs it.
            Ok(None) => Box::pin(self.buy(&ask, key, body)).await,
            Err(error) => Err(error),
        };
        self.flights.lock().remove(&key);
        drop(turn);
        answer
    }

    async fn stored(
        &self,
        ask: &ModelCall<'_>,
        key: Key,
        body: &[u8],
    ) -> Result<Option<Answer>, CallError> {
        if let Some(reason) = self.failed.lock().get(&key) {
            return Err(CallError::Failed((*reason).into()));
        }
        if let Some(entry) = self.journaled(&key)? {
            return ask.read(key, &entry).map(Some);
        }
        let cached = self
            .cache
            .get(&key)
            .await
            .map_err(|error| self.stop(error))?;
        (cached.map(|entry| self.take_cached(ask, key, body, &entry))).transpose()
    }

    /// Sends the call, unless another process that shares the cache does so first.
    async fn buy(&self, ask: &ModelCall<'_>, key: Key, body: Vec<u8>) -> Result<Answer, CallError> {
        match self.claim(&key).await? {
            Claimed::Ours(_hold) => self.send(ask, key, body).await,
            Claimed::Stored(entry) => self.take_cached(ask, key, &body, &entry),
        }
    }

    fn take_cached(
        &self,
        ask: &ModelCall,
        key: Key,
        body: &[u8],
        entry: &Entry,
    ) -> Result<Answer, CallError> {
        let answer = ask.read(key, entry);
        let usage = answer.as_ref().ok().and_then(|answer| answer.reply.usage);
        self.journal(ask, key, body, CallStatus::Cached, Ok((entry, usage)))?;
        self.ledger.lock().add_cached(key);
        self.report();
        answer
    }

    pub(crate) fn journaled(&self, key: &Key) -> Result<Option<Entry>, CallError> {
        let entry = self.journal.lock().reply(key);
        entry.map_err(|error| self.stop(format!("cannot read the run's journal: {error}")))
    }

    pub(crate) fn journal(
        &self,
        ask: &ModelCall,
        key: Key,
        body: &[u8],
        status: CallStatus,
        outcome: Result<(&Entry, Option<Usage>), Failed>,
    ) -> Result<(), CallError> {
        let (model, provider) = (ask.model, &ask.model.provider);
        let (label, api) = (ask.label.clone(), Some(provider.api));
        let endpoint = &provider.endpoint;
        let mut record = Record::new(key, status, label, &model.name, api, endpoint, &ask.draw);
        record.price = model.price.clone().filter(|_| self.notes_prices);
        let append = || -> io::Result<()> {
            match outcome {
                Ok((entry, usage)) => record.reply = Some(StoredReply::new(entry, usage)?),
                Err(it) => {
                    (record.error, record.reason) = (Some(it.error), it.reason.map(Cow::from));
                }
            }
            self.journal
                .lock()
                .append(record, std::str::from_utf8(body).map_err(io::Error::other)?)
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

impl ReplySource for RunContext<'_> {
    fn call<'a>(&'a self, call: ModelCall<'a>) -> Pending<'a, Answer> {
        Box::pin(self.call_model(call))
    }

    fn call_live<'a>(&'a self, call: LiveCall<'a>) -> Pending<'a, LiveResult> {
        Box::pin(self.call_tool(call))
    }

    fn give_up(&self, error: Error) {
        self.stop(error);
    }
}
