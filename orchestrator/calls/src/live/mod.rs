//! The path that every live tool call takes: journal, cache, and only then the service.
//!
//! These calls are not billed by a provider, so they stay out of the budget and the count of calls.

pub(crate) mod connect;
mod writes;

use reenact_cache::{Entry, Key};
use reenact_plan::LiveService;
use reenact_providers::Scope;
use reenact_providers::live::{LiveCause, LiveFailure, LiveResult};
use reenact_runfolder::{CallStatus, Record};
use serde_json::json;

use self::writes::MAY_HAVE_ARRIVED;
use crate::call::{CallError, new_entry};
use crate::claim::Claimed;
use crate::context::{Failed, RunContext};
use crate::live_call::{Keyed, LiveCall, read_result};
use crate::lookup::Stored;

impl RunContext<'_> {
    pub(crate) async fn call_tool(&self, request: LiveCall<'_>) -> Result<LiveResult, CallError> {
        if self.is_stopping() {
            return Err(CallError::Stopped);
        }
        let call = Keyed::new(request, self.fresh.as_deref());
        let key_lock = self.key_locks.lock().entry(call.key).or_default().clone();
        let guard = key_lock.lock().await;
        let entry = match self.find_stored(&call.key).await {
            Ok(Some(Stored::Journal(entry))) => Ok(entry),
            Ok(Some(Stored::Cache(entry))) => self.take_cached_live(&call, entry),
            Ok(None) => Box::pin(self.claim_live(&call)).await,
            Err(error) => Err(error),
        };
        self.key_locks.lock().remove(&call.key);
        drop(guard);
        read_result(&entry?)
    }

    /// This is called only when something must be sent, so a fully cached run needs no server.
    pub(crate) async fn check_live(&self) -> Result<(), CallError> {
        let Some(live) = self.live else {
            return Ok(());
        };
        match live.first_failure(&self.halt).await {
            None => Ok(()),
            Some((connection, failure)) => {
                // A misconfigured service is reported later, as the command's error.
                if failure.cause != LiveCause::Misconfigured {
                    self.notice_live(&connection.service, failure);
                }
                Err(self.stop_for_live(&connection.service, failure.cause))
            }
        }
    }

    /// Sends the call, unless another process that shares the cache does so first.
    async fn claim_live(&self, call: &Keyed<'_>) -> Result<Entry, CallError> {
        match self.claim(&call.key).await? {
            Claimed::Ours(_hold) => self.send_live(call).await,
            Claimed::Stored(entry) => self.take_cached_live(call, entry),
        }
    }

    fn take_cached_live(&self, call: &Keyed, entry: Entry) -> Result<Entry, CallError> {
        self.journal_live(call, call.key, CallStatus::Cached, Ok(&entry))?;
        Ok(entry)
    }

    async fn send_live(&self, call: &Keyed<'_>) -> Result<Entry, CallError> {
        let (service, tool) = (call.request.service, call.request.tool);
        let arguments = &call.request.arguments;
        let round = self.next_round(call).await?;
        self.check_live().await?;
        let connection = (self.live.and_then(|live| live.of(service)))
            .ok_or_else(|| self.stop(format!("live tool `{tool}` has no client")))?;
        let slot = (connection.client.slot(&self.halt).await).ok_or(CallError::Stopped)?;
        if let Some(round) = round {
            self.mark_sending(call, round).await?;
        }
        let called = connection
            .client
            .call(slot, tool, arguments, &self.halt)
            .await;
        if let (Some(round), Err(failure)) = (round, &called)
            && !failure.may_have_run
        {
            self.mark_unsent(call, round).await?;
        }
        let (result, latency) = called.map_err(|failure| self.fail_live(call, &failure))?;
        let entry = new_entry(json!(result).to_string(), Some(latency));
        let journaled = self.journal_live(call, call.key, CallStatus::Sent, Ok(&entry));
        let cached = self.cache.add(&call.key, &entry).await;
        journaled.and(cached.map_err(|error| self.stop(error)))?;
        Ok(entry)
    }

    fn fail_live(&self, call: &Keyed, failure: &LiveFailure) -> CallError {
        let LiveFailure { cause, detail, .. } = failure;
        if *cause == LiveCause::Halted {
            return CallError::Stopped;
        }
        self.notice_live(call.request.service, failure);
        let may_have_written = call.may_write() && failure.may_have_run;
        let reason = if may_have_written {
            MAY_HAVE_ARRIVED
        } else {
            cause.phrase()
        };
        let why = Failed {
            error: format!("{}: {}", cause.phrase(), detail.with_words()),
            reason: (cause.scope() == Scope::Trial).then_some(reason),
        };
        if let Err(stopped) = self.journal_live(call, call.key, CallStatus::Failed, Err(why)) {
            return stopped;
        }
        match cause.scope() {
            Scope::Run => self.stop_for_live(call.request.service, *cause),
            Scope::Trial if may_have_written => self.give_up_write(call),
            Scope::Trial => {
                self.failed.lock().insert(call.key, cause.phrase());
                CallError::Failed(cause.phrase().into())
            }
        }
    }

    /// Reports each kind of failure once. The server's words may quote a call, so only the journal
    /// has them.
    fn notice_live(&self, service: &LiveService, failure: &LiveFailure) {
        let (tools, cause) = (service.settings.tools.join(", "), failure.cause);
        if cause == LiveCause::Halted || !self.reported_live.lock().insert((tools.clone(), cause)) {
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
        status: CallStatus,
        outcome: Result<&Entry, Failed>,
    ) -> Result<(), CallError> {
        let (label, tool) = (call.request.label.clone(), call.request.tool);
        let record = Record::new(key, status, label, tool, None, &call.endpoint, &call.draw);
        self.append(record, &call.body, outcome.map(|entry| (entry, None)))
    }
}
