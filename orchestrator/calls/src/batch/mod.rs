//! Calls through a provider's batch API. They are queued, submitted together and collected later.

mod choice;
mod collect;
pub(crate) mod spool;
pub(crate) mod submit;

use std::io;
use std::path::Path;
use std::sync::Arc;

use reenact_cache::Key;
use reenact_plan::{Model, why_unbounded};
use reenact_providers::batch::Batches;
use reenact_providers::{Cause, Failure};
use reenact_runfolder::{BatchFiles, Intent, Setbacks, describe};
use reenact_wire::{Hints, Request, write_request};

use self::spool::Queued;
use crate::bound::worst_case;
use crate::call::{CallError, ModelCall};
use crate::context::RunContext;
use crate::hints::{Outlook, budget_cap};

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
    sender: &'a RunContext<'a>,
    models: &'a [Arc<Model>],
    shelf: BatchFiles,
    /// Submitted, or about to be, and not yet collected.
    open: Vec<Intent>,
    setbacks: Setbacks,
}

impl<'a> Batcher<'a> {
    /// Loads any batches that an earlier run left in `folder`.
    pub fn open(
        sender: &'a RunContext<'a>,
        models: &'a [Arc<Model>],
        folder: &Path,
    ) -> Result<Self, CallError> {
        let shelf = BatchFiles::of(folder);
        let (open, setbacks) = shelf.read().map_err(|error| {
            sender.stop(format!(
                "cannot read its saved batches, which may be paid for: {error}"
            ))
        })?;
        Ok(Self {
            sender,
            models,
            shelf,
            open,
            setbacks,
        })
    }

    /// From now on, a call with no stored reply is queued for a batch.
    pub fn begin_gathering(&self) {
        // Otherwise a detached run would retry its failures each time, and never end.
        let given_up = self.setbacks.given_up.iter().filter_map(|(key, reason)| {
            let mut phrases = FINAL_CAUSES.into_iter().map(Cause::phrase);
            Some((*key, phrases.find(|phrase| phrase == reason)?))
        });
        self.sender.failed.lock().extend(given_up);
        self.sender.spool.open(self.shelf.run_folder());
    }

    pub fn has_waiting_calls(&self) -> bool {
        !self.sender.spool.is_empty()
    }

    /// The built-in simulator's batches are lost when this process ends.
    pub fn would_outlive_the_run(&self) -> bool {
        !self.open.iter().any(|intent| intent.is_simulated)
    }

    pub fn describe_open(&self) -> Option<String> {
        describe(&self.open)
    }

    /// Clears up after a run that has ended.
    pub fn finish(self) {
        if self.open.is_empty() {
            self.shelf.clear();
        }
    }

    /// Removes a batch that has ended or never began, and lets other runs buy its calls.
    async fn forget(&self, tag: &str) -> Result<(), CallError> {
        let released = self.sender.cache.release_batch(tag).await;
        self.on_disk(self.shelf.remove(tag))?;
        released.map_err(|error| self.sender.stop(error))
    }

    fn find_model(&self, name: &str) -> Option<&'a Model> {
        let model = self.models.iter().find(|model| model.name == name);
        model.map(|model| &**model)
    }

    fn line(&self, name: &str) -> Result<(&'a Model, &'a Batches), CallError> {
        let batches = self.sender.lines.get(name).map(|line| &line.batches);
        (self.find_model(name).zip(batches))
            .ok_or_else(|| self.sender.stop(format!("model `{name}` has no client")))
    }

    fn on_disk<T>(&self, result: io::Result<T>) -> Result<T, CallError> {
        result.map_err(|error| self.sender.stop_for_disk(&error))
    }

    fn parse<'l>(&self, line: &'l [u8]) -> Result<Queued<'l>, CallError> {
        self.on_disk(serde_json::from_slice(line).map_err(io::Error::from))
    }

    fn notice(&self, model: &Model, words: &str) {
        let (name, provider) = (&model.name, &model.provider.name);
        (self.sender.observer).notice(format!("{name} (provider {provider}): {words}"));
    }

    /// Stops the run, leaving every open batch for the next one.
    fn stop(&self, model: &Model, doing: &str, failure: &Failure) -> CallError {
        if failure.cause == Cause::Halted {
            return CallError::Stopped;
        }
        let (name, provider) = (&model.name, &model.provider.name);
        let advice = model.advice(failure, false);
        self.sender.stop(format!(
            "{name} (provider {provider}): {doing}: {failure}; {advice}"
        ))
    }

    /// Records a failure as a direct call's is recorded.
    fn give_up(
        &mut self,
        model: &Model,
        call: &Queued,
        failure: &Failure,
    ) -> Result<(), CallError> {
        let (request, body) = (Request::default(), call.body.as_bytes());
        let ask = call.ask(model, &request);
        self.setbacks.tries.remove(&call.key);
        match self.sender.fail(&ask, call.key, body, failure) {
            CallError::Failed(reason) => {
                self.setbacks.given_up.insert(call.key, reason.into_owned());
                Ok(())
            }
            stopped => Err(stopped),
        }
    }
}

impl Queued<'_> {
    /// The journal takes the body separately, so `request` may be empty.
    fn ask<'a>(&'a self, model: &'a Model, request: &'a Request) -> ModelCall<'a> {
        ModelCall {
            model,
            request,
            draw: self.draw.clone().into_owned(),
            label: self.call.clone(),
            outlook: Outlook::default(),
        }
    }
}

impl RunContext<'_> {
    /// Queues a call for the next batch. Its event is left for a later pass.
    pub fn set_aside(&self, ask: &ModelCall, key: Key, plain: Vec<u8>) -> CallError {
        let (model, request) = (ask.model, ask.request);
        let unbounded = why_unbounded(model, &request.params, &[&request.messages]);
        if let Some(why) = unbounded.filter(|_| self.budget.is_capped()) {
            return self.stop(why);
        }
        let cap = budget_cap(model, request, &self.budget);
        let body = match cap {
            Some(_) => write_request(
                request,
                &model.dialect,
                Hints {
                    cap,
                    ..Hints::default()
                },
            ),
            None => plain,
        };
        let worst = worst_case(model, request, body.len(), cap).batched();
        match self.spool.add(ask, key, &body, worst) {
            Ok(()) => CallError::Stopped,
            Err(error) => self.stop_for_disk(&error),
        }
    }
}
