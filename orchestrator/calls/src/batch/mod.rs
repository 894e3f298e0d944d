//! Calls through a provider's batch API. They are queued, submitted together and collected later.

pub(crate) mod cancel;
mod choice;
mod collect;
pub(crate) mod queue;
pub(crate) mod submit;

use std::io;
use std::path::Path;
use std::sync::Arc;

use reenact_cache::Key;
use reenact_plan::{Model, why_unbounded};
use reenact_providers::batch::Batches;
use reenact_providers::{Cause, Failure};
use reenact_runfolder::{BatchFailures, BatchFiles, SavedBatch, describe_batches};
use reenact_wire::{Hints, Request, write_request};

use self::queue::Queued;
use crate::bound::worst_case;
use crate::call::{CallError, ModelCall};
use crate::context::RunContext;
use crate::hints::{CacheOutlook, budget_cap};

/// The failures that can end a batched call for good.
const FINAL_CAUSES: [Cause; 9] = [
    Cause::Lost,
    Cause::ContextOverflow,
    Cause::RequestTooLarge,
    Cause::RejectedRequest,
    Cause::ServerError,
    Cause::Timeout,
    Cause::Disconnected,
    Cause::MalformedReply,
    Cause::ReplyTooLarge,
];

/// A run folder's batches. On any error it has already stopped the run, with the reason.
pub struct Batcher<'a> {
    context: &'a RunContext<'a>,
    models: &'a [Arc<Model>],
    files: BatchFiles,
    /// Submitted, or about to be, and not yet collected.
    open: Vec<SavedBatch>,
    failures: BatchFailures,
    /// Whether the user has cancelled the open batches.
    is_cancelled: bool,
}

impl<'a> Batcher<'a> {
    /// Loads any batches that an earlier run left in `folder`.
    pub fn open(
        context: &'a RunContext<'a>,
        models: &'a [Arc<Model>],
        folder: &Path,
    ) -> Result<Self, CallError> {
        let files = BatchFiles::of(folder);
        let (open, failures) = files.read().map_err(|error| {
            context.stop(format!(
                "cannot read its saved batches, which may be paid for: {error}"
            ))
        })?;
        Ok(Self {
            context,
            models,
            files,
            open,
            failures,
            is_cancelled: false,
        })
    }

    /// From now on, a call with no stored reply is queued for a batch.
    pub fn begin_queueing(&self) {
        // Otherwise a detached run would retry its failures each time, and never end.
        let given_up = self.failures.given_up.iter().filter_map(|(key, reason)| {
            let mut phrases = FINAL_CAUSES.into_iter().map(Cause::phrase);
            Some((*key, phrases.find(|phrase| phrase == reason)?))
        });
        self.context.failed.lock().extend(given_up);
        self.context.queue.open(self.files.run_folder());
    }

    pub fn has_waiting_calls(&self) -> bool {
        !self.context.queue.is_empty()
    }

    /// The built-in simulator's batches are lost when this process ends.
    pub fn would_outlive_the_run(&self) -> bool {
        !self.open.iter().any(|saved| saved.is_simulated)
    }

    pub fn describe_open(&self) -> Option<String> {
        describe_batches(&self.open)
    }

    /// Clears up after a run that has ended.
    pub fn finish(self) {
        if self.open.is_empty() {
            self.files.clear();
        }
    }

    /// Removes a batch that has ended or never began, and lets other runs buy its calls.
    async fn forget(&self, tag: &str) -> Result<(), CallError> {
        let released = self.context.cache.release_batch(tag).await;
        self.on_disk(self.files.remove(tag))?;
        released.map_err(|error| self.context.stop(error))
    }

    fn find_model(&self, name: &str) -> Option<&'a Model> {
        let model = self.models.iter().find(|model| model.name == name);
        model.map(|model| &**model)
    }

    fn client(&self, name: &str) -> Result<(&'a Model, &'a Batches), CallError> {
        let batches = self
            .context
            .connections
            .get(name)
            .map(|connection| &connection.batches);
        (self.find_model(name).zip(batches))
            .ok_or_else(|| self.context.stop(format!("model `{name}` has no client")))
    }

    fn on_disk<T>(&self, result: io::Result<T>) -> Result<T, CallError> {
        result.map_err(|error| self.context.stop_for_disk(&error))
    }

    fn parse<'l>(&self, line: &'l [u8]) -> Result<Queued<'l>, CallError> {
        self.on_disk(serde_json::from_slice(line).map_err(io::Error::from))
    }

    fn notice(&self, model: &Model, words: &str) {
        let name = model.title();
        (self.context.observer).notice(format!("{name}: {words}"));
    }

    /// Stops the run, leaving every open batch for the next one.
    fn stop(&self, model: &Model, doing: &str, failure: &Failure) -> CallError {
        if failure.cause == Cause::Halted {
            return CallError::Stopped;
        }
        let name = model.title();
        let advice = model.advice(failure, false);
        self.context
            .stop(format!("{name}: {doing}: {failure}; {advice}"))
    }

    /// Records a failure as a direct call's is recorded.
    fn give_up(
        &mut self,
        model: &Model,
        call: &Queued,
        failure: &Failure,
    ) -> Result<(), CallError> {
        let (request, body) = (Request::default(), call.body.as_bytes());
        let model_call = call.model_call(model, &request);
        self.failures.tries.remove(&call.key);
        match self.context.fail(&model_call, call.key, body, failure) {
            CallError::Failed(reason) => {
                self.failures.given_up.insert(call.key, reason.into_owned());
                Ok(())
            }
            stopped => Err(stopped),
        }
    }
}

impl Queued<'_> {
    /// The journal takes the body separately, so `request` may be empty.
    fn model_call<'a>(&'a self, model: &'a Model, request: &'a Request) -> ModelCall<'a> {
        ModelCall {
            model,
            request,
            draw: self.draw.clone().into_owned(),
            label: self.call.clone(),
            outlook: CacheOutlook::default(),
        }
    }
}

impl RunContext<'_> {
    /// Queues a call for the next batch. Its event is left for a later pass.
    pub(crate) fn queue_for_batch(
        &self,
        model_call: &ModelCall,
        key: Key,
        plain: Vec<u8>,
    ) -> CallError {
        let (model, request) = (model_call.model, model_call.request);
        let unbounded = why_unbounded(model, &request.params, &[&request.messages]);
        if let Some(why) = unbounded.filter(|_| self.budget.is_capped()) {
            return self.stop(why);
        }
        let cap = budget_cap(model, request, &self.budget);
        let hints = Hints {
            cap,
            ..Hints::default()
        };
        let body = match cap {
            Some(_) => write_request(request, &model.dialect, hints),
            None => plain,
        };
        let worst = worst_case(model, request, body.len(), cap).batched();
        match self.queue.add(model_call, key, &body, worst) {
            Ok(()) => CallError::Stopped,
            Err(error) => self.stop_for_disk(&error),
        }
    }
}
