//! The path that every model call takes: journal, cache, and only then a provider.

pub(crate) mod batch;
mod bound;
mod budget;
mod caller;
mod claim;
pub(crate) mod connect;
mod hints;
mod live;
mod live_lines;
mod money;
mod purchase;
mod send;

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
    fmt, io,
    sync::{Arc, Mutex, MutexGuard, Once, OnceLock, PoisonError},
};

use reenact_analysis::{Ending, RunFacts};
use reenact_cache::{Draw, Entry, Key, KeyParts, Refill, Store};
use reenact_providers::{Cause, Halt, Price, live::LiveCause};
use reenact_wire::{Hints, Reply, Request, Usage, read_reply, write_request};

pub use self::{
    bound::{media_in, why_unbounded},
    budget::{Budget, Refusal, stored_unconfirmed},
    caller::{Caller, Relay, Transcript},
    hints::{Hinter, Outlook},
    live::{Keyed, LIVE_API, LiveAsk, read_result},
    live_lines::LiveLines,
    money::{Ledger, Money, spend_in},
    purchase::{Bought, Purchase, Unbought},
};
use self::{claim::Claimed, connect::Lines};
use crate::{
    Error, Forecast, Progress,
    experiment::source::Source,
    folder::{
        Folder,
        journal::Journal,
        record::{Label, Record, Status, StoredReply},
    },
    plan::{Estimate, Model},
    progress::{Counts, Observer},
};

/// The calls that an experiment or a study means to make.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    /// The file that names the models.
    pub source: &'a Source,
    pub models: &'a [Arc<Model>],
    pub budget_usd: Option<f64>,
    pub estimate: Estimate,
}

impl Order<'_> {
    pub fn price_of(&self, model: &str) -> Option<&Price> {
        self.models
            .iter()
            .find(|it| it.name == model)?
            .price
            .as_ref()
    }
}

/// One call to make.
pub struct Ask<'a> {
    pub model: &'a Model,
    pub request: &'a Request,
    pub draw: Draw,
    pub label: Label<'a>,
    pub outlook: Outlook,
}

impl Ask<'_> {
    /// The request without its hints, and the key that names it.
    pub fn keyed(&self, fresh: Option<&str>) -> (Vec<u8>, Key) {
        let provider = &self.model.provider;
        let body = write_request(self.request, &self.model.dialect, Hints::default());
        let key = Key::new(KeyParts {
            api: provider.api.name(),
            endpoint: &provider.endpoint,
            body: &body,
            draw: &self.draw,
            fresh: self.label.purpose.fresh(fresh),
        });
        (body, key)
    }

    /// Reads the reply that was stored for it.
    pub fn read(&self, key: Key, entry: &Entry) -> Result<Answer, CallError> {
        read_reply(self.model.provider.api, entry.body.as_bytes())
            .map(|reply| Answer::new(key, reply, entry))
            .map_err(|_| CallError::Failed("the stored reply cannot be read"))
    }
}

/// A reply, whether new or stored.
pub struct Answer {
    pub key: Key,
    pub reply: Reply,
    /// Of the original call, unless that was batched.
    pub latency_ms: Option<f64>,
    /// When it was first received, in seconds since 1970.
    pub time: i64,
    /// Whether the provider has just been asked to keep this conversation.
    pub is_prompt_cached: bool,
}

impl Answer {
    fn new(key: Key, reply: Reply, entry: &Entry) -> Self {
        Self {
            key,
            reply,
            latency_ms: entry.latency_us.map(|it| it as f64 / 1000.0),
            time: entry.time,
            is_prompt_cached: false,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum CallError {
    /// This call failed for good, and its trial is unscored for this reason.
    Failed(&'static str),
    /// The run is stopping; the call is for the next run to make.
    Stopped,
}

/// What the journal says of a call that got no reply.
struct Failed {
    error: String,
    reason: Option<&'static str>,
}

/// What stands behind a [`Caller`] that may send.
pub struct Sender<'a> {
    lines: &'a Lines,
    live: Option<&'a LiveLines>,
    cache: &'a dyn Store,
    observer: &'a Observer,
    fresh: Option<String>,
    forecast: Forecast,
    is_approved: OnceLock<bool>,
    /// Whether every model has a price.
    is_priced: bool,
    notes_prices: bool,
    journal: Mutex<Journal>,
    ledger: Mutex<Ledger>,
    budget: Budget,
    hinter: Hinter,
    spool: batch::Spool,
    /// A lock for each key being sent, so that equal calls are bought once.
    flights: Mutex<HashMap<Key, Arc<tokio::sync::Mutex<()>>>>,
    /// Calls given up on, which this run does not try again.
    failed: Mutex<HashMap<Key, &'static str>>,
    /// Calls that an earlier run gave up on.
    failed_before: HashSet<Key>,
    noticed: Mutex<HashSet<(String, Cause)>>,
    noticed_live: Mutex<HashSet<(String, LiveCause)>>,
    noticed_write: Once,
    noticed_wait: Once,
    halt: Halt,
    stop_reason: OnceLock<String>,
}

impl<'a> Sender<'a> {
    /// Takes up the folder's journal, so that its replies and its spend carry on.
    pub fn open(
        order: Order,
        folder: &Folder,
        fresh: Option<String>,
        lines: &'a Lines,
        cache: &'a dyn Store,
        observer: &'a Observer,
    ) -> Result<Self, Error> {
        let mut ledger = Ledger::default();
        let mut refill = Refill::new(cache);
        let count = |record: &Record| {
            ledger.add_record(record, order.price_of(&record.model));
            // A kill, or the loss of the cache, can come between the journal's write and the cache's.
            if let Some(reply) = &record.reply {
                refill.push(record.key, reply.entry());
            }
            Ok(())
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
            let with_them = |file| spend_in(&file, |model| order.price_of(model).cloned());
            spent = folder
                .journal_file()
                .and_then(with_them)
                .map_err(cannot_write)?;
        }
        let budget = Budget::open(order.budget_usd, spent, folder.path());
        Ok(Self {
            lines,
            live: None,
            cache,
            observer,
            fresh,
            forecast: Forecast::new(order.estimate, order.budget_usd, order.models),
            is_approved: OnceLock::new(),
            is_priced: order.models.iter().all(|model| model.price.is_some()),
            notes_prices: false,
            journal: Mutex::new(journal),
            failed_before: ledger.failed_keys().clone(),
            ledger: Mutex::new(ledger),
            budget: budget.map_err(cannot_write)?,
            hinter: Hinter::default(),
            spool: batch::Spool::default(),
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

    pub async fn call(&self, ask: Ask<'_>) -> Result<Answer, CallError> {
        if self.is_stopping() {
            return Err(CallError::Stopped);
        }
        let (body, key) = ask.keyed(self.fresh.as_deref());
        let flight = locked(&self.flights).entry(key).or_default().clone();
        let turn = flight.lock().await;
        let answer = match self.stored(&ask, key, &body).await {
            Ok(Some(answer)) => Ok(answer),
            Ok(None) if self.spool.takes(ask.model) => Err(self.set_aside(&ask, key, body)),
            // Boxed, as most of this future's size is here and a cached call never needs it.
            Ok(None) => Box::pin(self.buy(&ask, key, body)).await,
            Err(error) => Err(error),
        };
        locked(&self.flights).remove(&key);
        drop(turn);
        answer
    }

    async fn stored(
        &self,
        ask: &Ask<'_>,
        key: Key,
        body: &[u8],
    ) -> Result<Option<Answer>, CallError> {
        if let Some(reason) = locked(&self.failed).get(&key) {
            return Err(CallError::Failed(reason));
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

    /// Sends it, unless another process that shares the cache does so first.
    async fn buy(&self, ask: &Ask<'_>, key: Key, body: Vec<u8>) -> Result<Answer, CallError> {
        match self.claim(&key).await? {
            Claimed::Ours(_hold) => self.send(ask, key, body).await,
            Claimed::Stored(entry) => self.take_cached(ask, key, &body, &entry),
        }
    }

    fn take_cached(
        &self,
        ask: &Ask,
        key: Key,
        body: &[u8],
        entry: &Entry,
    ) -> Result<Answer, CallError> {
        let answer = ask.read(key, entry);
        let usage = answer.as_ref().ok().and_then(|answer| answer.reply.usage);
        self.journal(ask, key, body, Status::Cached, Ok((entry, usage)))?;
        locked(&self.ledger).add_cached(key);
        self.report();
        answer
    }

    fn journaled(&self, key: &Key) -> Result<Option<Entry>, CallError> {
        let entry = locked(&self.journal).reply(key);
        entry.map_err(|error| self.stop(format!("cannot read the run's journal: {error}")))
    }

    fn journal(
        &self,
        ask: &Ask,
        key: Key,
        body: &[u8],
        status: Status,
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
            locked(&self.journal)
                .append(record, std::str::from_utf8(body).map_err(io::Error::other)?)
        };
        append().map_err(|error| self.stop_for_disk(&error))
    }

    fn report(&self) {
        let ledger = locked(&self.ledger);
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

    /// Sends nothing more. Calls on the wire finish, since they are paid for. The first reason is kept.
    pub fn stop(&self, reason: impl fmt::Display) -> CallError {
        self.stop_reason.get_or_init(|| reason.to_string());
        self.halt.raise();
        CallError::Stopped
    }

    fn stop_for_disk(&self, error: &io::Error) -> CallError {
        self.stop(format!(
            "cannot write to the run folder: {error}; free some space on its disk"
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
        if let Err(error) = locked(&self.journal).sync() {
            self.stop_for_disk(&error);
        }
        if let Err(error) = self.cache.flush() {
            self.stop(error);
        }
    }

    pub fn facts(&self, ending: Ending) -> RunFacts {
        let ledger = locked(&self.ledger);
        RunFacts {
            ending,
            calls: ledger.calls(),
            spent_usd: ledger.spent_usd(),
            unconfirmed_usd: self.is_priced.then(|| self.budget.unconfirmed().usd()),
            prompt_cache_saving_usd: ledger.saved_usd(),
        }
    }
}

/// No holder of these locks leaves its data half changed, so a poisoned one is still sound.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
