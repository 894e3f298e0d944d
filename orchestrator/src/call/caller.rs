//! What trials make their calls through: a run's path to the providers, or a record that cannot send.

use std::fmt;

use futures_util::future::BoxFuture;
use reenact_analysis::{Calls, Ending, RunFacts};
use reenact_cache::{Key, Store};
use reenact_providers::live::LiveResult;

use super::{Answer, Ask, CallError, LiveAsk, LiveLines, Money, Order, Sender, connect::Lines};
use crate::{Error, folder::Folder, progress::Observer};

/// The calls that a run made. One that it did not make is [`CallError::Stopped`].
pub trait Transcript: Sync {
    fn answer(&self, ask: &Ask) -> Result<Answer, CallError>;
    fn live_result(&self, ask: LiveAsk) -> Result<LiveResult, CallError>;
    fn facts(&self, ending: Ending) -> RunFacts;
}

/// A way to a provider that keeps no run folder, and reaches no live tool.
pub trait Relay: Sync {
    fn call<'a>(&'a self, ask: Ask<'a>) -> BoxFuture<'a, Result<Answer, CallError>>;
}

pub enum Caller<'a> {
    Sending(Box<Sender<'a>>),
    Reading(&'a dyn Transcript),
    Relaying(&'a dyn Relay),
}

impl<'a> Caller<'a> {
    /// One that sends what neither the folder's journal nor the cache can answer.
    pub fn open(
        order: Order,
        folder: &Folder,
        fresh: Option<String>,
        lines: &'a Lines,
        cache: &'a dyn Store,
        observer: &'a Observer,
    ) -> Result<Self, Error> {
        let sender = Sender::open(order, folder, fresh, lines, cache, observer)?;
        Ok(Self::Sending(Box::new(sender)))
    }

    /// Lets it call live tools, and makes it check them before it pays for anything.
    pub fn with_live(mut self, live: &'a LiveLines) -> Self {
        if let Self::Sending(sender) = &mut self {
            sender.live = Some(live);
        }
        self
    }

    /// Writes each call's price beside it, so that a later plan with other models knows the spend.
    pub fn noting_prices(mut self) -> Self {
        if let Self::Sending(sender) = &mut self {
            sender.notes_prices = true;
        }
        self
    }

    /// Counts what was spent elsewhere against its budget.
    pub fn after_spending(self, spent: Money) -> Self {
        self.sender().inspect(|sender| sender.budget.charge(spent));
        self
    }

    /// Takes it for no sign of an outage if these calls fail again.
    pub fn after_failing(mut self, keys: Vec<Key>) -> Self {
        if let Self::Sending(sender) = &mut self {
            sender.failed_before.extend(keys);
        }
        self
    }

    pub fn sender(&self) -> Option<&Sender<'a>> {
        match self {
            Self::Sending(sender) => Some(sender),
            Self::Reading(_) | Self::Relaying(_) => None,
        }
    }

    pub async fn call(&self, ask: Ask<'_>) -> Result<Answer, CallError> {
        match self {
            Self::Sending(sender) => sender.call(ask).await,
            Self::Reading(transcript) => transcript.answer(&ask),
            Self::Relaying(relay) => relay.call(ask).await,
        }
    }

    pub async fn call_live(&self, ask: LiveAsk<'_>) -> Result<LiveResult, CallError> {
        match self {
            Self::Sending(sender) => sender.call_live(ask).await,
            Self::Reading(transcript) => transcript.live_result(ask),
            Self::Relaying(_) => Err(CallError::Stopped),
        }
    }

    /// Sends nothing more. The first reason is kept.
    pub fn stop(&self, reason: impl fmt::Display) {
        if let Self::Sending(sender) = self {
            sender.stop(reason);
        }
    }

    pub fn is_stopping(&self) -> bool {
        self.stop_reason().is_some()
    }

    pub fn stop_reason(&self) -> Option<&str> {
        match self {
            Self::Sending(sender) => sender.stop_reason(),
            Self::Reading(_) | Self::Relaying(_) => None,
        }
    }

    /// Makes every reply durable, and stops the run if that fails.
    pub fn sync(&self) {
        if let Self::Sending(sender) = self {
            sender.sync();
        }
    }

    pub fn facts(&self, ending: Ending) -> RunFacts {
        match self {
            Self::Sending(sender) => sender.facts(ending),
            Self::Reading(transcript) => transcript.facts(ending),
            Self::Relaying(_) => RunFacts {
                ending,
                calls: Calls::default(),
                spent_usd: None,
                unconfirmed_usd: None,
                prompt_cache_saving_usd: None,
            },
        }
    }
}
