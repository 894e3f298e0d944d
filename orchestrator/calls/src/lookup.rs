//! The path of every model call: the journal, then the cache, and only then a provider.

use reenact_cache::{Entry, Key};
use reenact_plan::Error;
use reenact_providers::live::LiveResult;
use reenact_runfolder::CallStatus;

use crate::call::{Answer, CallError, ModelCall};
use crate::claim::Claimed;
use crate::context::RunContext;
use crate::live_call::LiveCall;
use crate::source::{Pending, ReplySource};
use crate::stages::next_stage;

/// Where a stored reply was found.
pub enum Stored {
    Journal(Entry),
    /// The journal does not have it yet.
    Cache(Entry),
}

impl RunContext<'_> {
    pub(crate) async fn find_stored(&self, key: &Key) -> Result<Option<Stored>, CallError> {
        if let Some(reason) = self.failed.lock().get(key) {
            return Err(CallError::Failed((*reason).into()));
        }
        if let Some(entry) = self.journaled(key)? {
            return Ok(Some(Stored::Journal(entry)));
        }
        let cached = self.cache.get(key).await;
        Ok(cached.map_err(|error| self.stop(error))?.map(Stored::Cache))
    }

    async fn call_model(&self, call: ModelCall<'_>) -> Result<Answer, CallError> {
        if self.is_stopping() {
            return Err(CallError::Stopped);
        }
        let (body, key) = call.keyed(self.fresh.as_deref());
        let key_lock = self.key_locks.lock().entry(key).or_default().clone();
        let guard = key_lock.lock().await;
        next_stage().await;
        let stored = self.find_stored(&key).await;
        next_stage().await;
        let answer = match stored {
            Ok(Some(Stored::Journal(entry))) => call.read(key, &entry),
            Ok(Some(Stored::Cache(entry))) => self.take_cached(&call, key, &body, &entry),
            Ok(None) if self.queue.takes(call.model) => Err(self.queue_for_batch(&call, key, body)),
            // This is boxed because it is most of the future's size, and a cached call never needs it.
            Ok(None) => Box::pin(self.buy(&call, key, body)).await,
            Err(error) => Err(error),
        };
        self.key_locks.lock().remove(&key);
        drop(guard);
        answer
    }

    /// Sends the call, unless another process that shares the cache does so first.
    async fn buy(
        &self,
        call: &ModelCall<'_>,
        key: Key,
        body: Vec<u8>,
    ) -> Result<Answer, CallError> {
        match self.claim(&key).await? {
            Claimed::Ours(_hold) => self.send(call, key, body).await,
            Claimed::Stored(entry) => self.take_cached(call, key, &body, &entry),
        }
    }

    fn take_cached(
        &self,
        call: &ModelCall,
        key: Key,
        body: &[u8],
        entry: &Entry,
    ) -> Result<Answer, CallError> {
        let answer = call.read(key, entry);
        let usage = answer.as_ref().ok().and_then(|answer| answer.reply.usage);
        self.journal(call, key, body, CallStatus::Cached, Ok((entry, usage)))?;
        self.ledger.lock().add_cached(key);
        self.report();
        answer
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
