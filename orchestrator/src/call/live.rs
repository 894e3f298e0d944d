//! The path that every live tool call takes: journal, cache, and only then the service.
//!
//! These calls are not billed by a provider, so they stay out of the budget and the count of calls.

mod writes;

use std::{borrow::Cow, io, sync::Arc};

use reenact_cache::{Draw, Entry, Key, KeyParts};
use reenact_providers::{
    Scope,
    live::{LiveCause, LiveFailure, LiveResult},
};
use serde_json::{Map, Value, json};

use super::{CallError, Failed, Sender, claim::Claimed, locked};
use crate::{
    folder::record::{Label, Record, Status, StoredReply},
    plan::LiveService,
};

/// Stands for the API in a live call's key.
pub const LIVE_API: &str = "live";

/// One tool call to make.
pub struct LiveAsk<'a> {
    pub service: &'a Arc<LiveService>,
    pub tool: &'a str,
    /// In their canonical form, so that the result cannot depend on whose spelling came first.
    pub arguments: Map<String, Value>,
    pub label: Label<'a>,
}

/// A call, with what names it.
pub struct Keyed<'a> {
    pub ask: LiveAsk<'a>,
    pub endpoint: String,
    pub draw: Draw,
    pub body: String,
    pub key: Key,
}

impl<'a> Keyed<'a> {
    pub fn new(ask: LiveAsk<'a>, fresh: Option<&str>) -> Self {
        let endpoint = ask.service.identity();
        let version = ask.service.settings.version.clone();
        let draw = Draw::Live { version };
        let body = json!({"tool": ask.tool, "arguments": ask.arguments}).to_string();
        let key = Key::new(KeyParts {
            api: LIVE_API,
            endpoint: &endpoint,
            body: body.as_bytes(),
            draw: &draw,
            fresh,
        });
        Self {
            ask,
            endpoint,
            draw,
            body,
            key,
        }
    }
}

pub fn read_result(entry: &Entry) -> Result<LiveResult, CallError> {
    serde_json::from_str(&entry.body)
        .map_err(|_| CallError::Failed("the stored live result cannot be read"))
}

impl Sender<'_> {
    pub async fn call_live(&self, ask: LiveAsk<'_>) -> Result<LiveResult, CallError> {
        if self.is_stopping() {
            return Err(CallError::Stopped);
        }
        let call = Keyed::new(ask, self.fresh.as_deref());
        let flight = locked(&self.flights).entry(call.key).or_default().clone();
        let turn = flight.lock().await;
        let entry = match self.stored_live(&call).await.transpose() {
            Some(entry) => entry,
            None => Box::pin(self.claim_live(&call)).await,
        };
        locked(&self.flights).remove(&call.key);
        drop(turn);
        read_result(&entry?)
    }

    /// Called only when something must be sent, so that a run which is all cached needs no server.
    pub(super) async fn check_live(&self) -> Result<(), CallError> {
        let Some(live) = self.live else {
            return Ok(());
        };
        match live.unready(&self.halt).await {
            None => Ok(()),
            Some((line, failure)) => {
                // A refusal ends the command with these same words.
                if failure.cause != LiveCause::Unfit {
                    self.notice_live(&line.service, failure);
                }
                Err(self.stop_for_live(&line.service, failure.cause))
            }
        }
    }

    async fn stored_live(&self, call: &Keyed<'_>) -> Result<Option<Entry>, CallError> {
        if let Some(reason) = locked(&self.failed).get(&call.key) {
            return Err(CallError::Failed(reason));
        }
        if let Some(entry) = self.journaled(&call.key)? {
            return Ok(Some(entry));
        }
        let cached = (self.cache.get(&call.key).await).map_err(|error| self.stop(error))?;
        if let Some(entry) = &cached {
            self.journal_live(call, call.key, Status::Cached, Ok(entry))?;
        }
        Ok(cached)
    }

    /// Sends it, unless another process that shares the cache does so first.
    async fn claim_live(&self, call: &Keyed<'_>) -> Result<Entry, CallError> {
        match self.claim(&call.key).await? {
            Claimed::Ours(_hold) => self.send_live(call).await,
            Claimed::Stored(entry) => {
                self.journal_live(call, call.key, Status::Cached, Ok(&entry))?;
                Ok(entry)
            }
        }
    }

    async fn send_live(&self, call: &Keyed<'_>) -> Result<Entry, CallError> {
        let LiveAsk {
            service,
            tool,
            arguments,
            ..
        } = &call.ask;
        let round = self.next_round(call).await?;
        self.check_live().await?;
        let line = (self.live.and_then(|live| live.of(service)))
            .ok_or_else(|| self.stop(format!("live tool `{tool}` has no client")))?;
        let slot = (line.client.slot(&self.halt).await).ok_or(CallError::Stopped)?;
        if let Some(round) = round {
            self.mark_sending(call, round).await?;
        }
        let called = line.client.call(slot, tool, arguments, &self.halt).await;
        if let (Some(round), Err(failure)) = (round, &called)
            && !failure.may_have_run
        {
            self.mark_unsent(call, round).await?;
        }
        let (result, latency) = called.map_err(|failure| self.fail_live(call, &failure))?;
        let entry = Entry {
            body: json!(result).to_string(),
            latency_us: u64::try_from(latency.as_micros()).ok(),
            time: jiff::Timestamp::now().as_second(),
        };
        let journaled = self.journal_live(call, call.key, Status::Sent, Ok(&entry));
        let cached = self.cache.add(&call.key, &entry).await;
        journaled.and(cached.map_err(|error| self.stop(error)))?;
        Ok(entry)
    }

    fn fail_live(&self, call: &Keyed, failure: &LiveFailure) -> CallError {
        let LiveFailure { cause, detail, .. } = failure;
        if *cause == LiveCause::Halted {
            return CallError::Stopped;
        }
        self.notice_live(call.ask.service, failure);
        let may_have_written = call.may_write() && failure.may_have_run;
        let reason = if may_have_written {
            writes::MAY_HAVE_ARRIVED
        } else {
            cause.phrase()
        };
        let why = Failed {
            error: format!("{}: {}", cause.phrase(), detail.with_words()),
            reason: (cause.scope() == Scope::Trial).then_some(reason),
        };
        if let Err(stopped) = self.journal_live(call, call.key, Status::Failed, Err(why)) {
            return stopped;
        }
        match cause.scope() {
            Scope::Run => self.stop_for_live(call.ask.service, *cause),
            Scope::Trial if may_have_written => self.give_up_write(call),
            Scope::Trial => {
                locked(&self.failed).insert(call.key, cause.phrase());
                CallError::Failed(cause.phrase())
            }
        }
    }

    /// Tells of each kind of failure once. The server's words may quote a call, so stay in the journal.
    fn notice_live(&self, service: &LiveService, failure: &LiveFailure) {
        let (tools, cause) = (service.settings.tools.join(", "), failure.cause);
        if cause == LiveCause::Halted || !locked(&self.noticed_live).insert((tools.clone(), cause))
        {
            return;
        }
        let advice = match cause.scope() {
            Scope::Trial => format!(" Such trials go unscored; {}.", cause.advice()),
            Scope::Run => String::new(),
        };
        let words = failure.detail.pointer();
        let (phrase, detail) = (cause.phrase(), failure.detail.known.trim_end_matches('.'));
        self.observer
            .notice(format!("{tools}: {phrase}: {detail}.{words}{advice}"));
    }

    fn stop_for_live(&self, service: &LiveService, cause: LiveCause) -> CallError {
        let tools = service.settings.tools.join(", ");
        self.stop(format!("{tools}: {}; {}", cause.phrase(), cause.advice()))
    }

    fn journal_live(
        &self,
        call: &Keyed,
        key: Key,
        status: Status,
        outcome: Result<&Entry, Failed>,
    ) -> Result<(), CallError> {
        let (label, tool) = (call.ask.label.clone(), call.ask.tool);
        let mut record = Record::new(key, status, label, tool, None, &call.endpoint, &call.draw);
        let append = || -> io::Result<()> {
            match outcome {
                Ok(entry) => record.reply = Some(StoredReply::new(entry, None)?),
                Err(it) => {
                    (record.error, record.reason) = (Some(it.error), it.reason.map(Cow::from))
                }
            }
            locked(&self.journal).append(record, &call.body)
        };
        append().map_err(|error| self.stop_for_disk(&error))
    }
}
