//! Turns the queued calls into batches, within the budget and the providers' limits.

use std::fs::File;
use std::io::Write;

use futures_util::future::BoxFuture;
use reenact_cache::Key;
use reenact_plan::{Location, Model};
use reenact_providers::batch::{BatchLimits, Draft, DraftError, limits};
use reenact_providers::{Cause, Failure};
use reenact_runfolder::{Extent, SavedBatch, now};

use super::Batcher;
use super::choice::choose;
use crate::call::CallError;
use crate::claim::IN_OPEN_BATCH;

/// A batch is held in memory while it is sent. Any request that a provider takes fits in this.
const MOST_BYTES: usize = 64 << 20;

pub enum Submitted {
    /// As many calls were submitted as the budget allows.
    Some,
    /// The budget allows too few calls, for this reason.
    None(String),
}

/// The result of submitting some of a model's calls.
enum Step {
    /// This many calls are dealt with.
    Took(usize),
    /// This many calls were refused, for their size or for one bad call. Halving finds out which.
    Refused(usize),
    /// The rest are for the next pass.
    Later,
}

impl Batcher<'_> {
    /// No batch may be open, since the budget counts only what has been collected.
    pub fn submit(&mut self) -> BoxFuture<'_, Result<Submitted, CallError>> {
        Box::pin(async move {
            let Some(mut queued) = self.on_disk(self.context.queue.take())? else {
                return Ok(Submitted::Some);
            };
            self.context.approve_cost(true)?;
            self.context.check_live().await?;
            let count = match choose(&mut queued.calls, &self.context.budget) {
                Ok(count) => count,
                Err(reason) => return Ok(Submitted::None(reason)),
            };
            let worst = queued.calls.iter().map(|call| call.worst);
            if let Some(warning) = self.context.budget.warn_of_delay(worst) {
                self.context.observer.notice(warning);
            }
            for (model, calls) in self.on_disk(queued.by_model(count))? {
                let (mut rest, mut most) = (&calls[..], calls.len());
                while !rest.is_empty() {
                    let next = &rest[..most.min(rest.len())];
                    match self.submit_some(&model, &queued.file, next).await? {
                        Step::Took(count) => (rest, most) = (&rest[count..], most.max(count * 2)),
                        Step::Refused(count) => most = count / 2,
                        Step::Later => break,
                    }
                }
            }
            Ok(Submitted::Some)
        })
    }

    /// Submits one batch from the start of `calls`.
    async fn submit_some(
        &mut self,
        name: &str,
        queue: &File,
        calls: &[Extent],
    ) -> Result<Step, CallError> {
        if self.context.is_stopping() {
            return Err(CallError::Stopped);
        }
        let (model, batches) = self.client(name)?;
        let tag = format!("reenact-{:032x}", fastrand::u128(..));
        let (draft, keys) = self.draft(model, &tag, queue, calls)?;
        let requests = draft.len();
        if requests == 0 {
            self.on_disk(self.files.remove(&tag))?;
            return Ok(Step::Took(1));
        }
        let mut saved = SavedBatch {
            tag,
            model: name.to_owned(),
            requests,
            time: now(),
            is_first: !self.open.iter().any(|other| other.model == name),
            id: None,
            missed_at: None,
            is_simulated: matches!(model.provider.location, Location::Simulator(_)),
        };
        self.on_disk(self.files.save(&saved))?;
        let is_ours = self.context.cache.claim_batch(&saved.tag, keys).await;
        if !matches!(is_ours, Ok(true)) {
            self.forget(&saved.tag).await?;
            return Err(is_ours.map_or_else(
                |error| self.context.stop(error),
                |_| self.context.stop(IN_OPEN_BATCH),
            ));
        }
        let failure = match batches.create(draft, &saved.tag, &self.context.halt).await {
            Ok(batch) => {
                saved.id = Some(batch.id);
                let written = self.files.save(&saved);
                self.open.push(saved);
                return self.on_disk(written).map(|()| Step::Took(requests));
            }
            // The batch may exist, so it is looked for later, as after a kill.
            Err(failure) if failure.lost_attempts > 0 => {
                self.open.push(saved);
                return Ok(Step::Took(requests));
            }
            Err(failure) => failure,
        };
        self.forget(&saved.tag).await?;
        match failure.cause {
            Cause::NoBatches => {
                let words = "it has no batch API, so it is called directly, at the full price.";
                self.notice(model, words);
                self.context.queue.call_directly(model);
                Ok(Step::Later)
            }
            // The provider's queue is full, and has room again when the open batches end.
            Cause::RateLimited if !saved.is_first => Ok(Step::Later),
            Cause::RequestTooLarge | Cause::RejectedRequest if requests > 1 => {
                Ok(Step::Refused(requests))
            }
            Cause::RequestTooLarge | Cause::RejectedRequest => {
                self.refuse_first(model, queue, calls, &failure)?;
                Ok(Step::Took(1))
            }
            _ => Err(self.stop(model, "cannot submit a batch", &failure)),
        }
    }

    /// Fills a batch, and saves its requests. It is empty if the first call fits in none.
    fn draft(
        &mut self,
        model: &Model,
        tag: &str,
        queue: &File,
        calls: &[Extent],
    ) -> Result<(Draft, Vec<Key>), CallError> {
        let (api, learnt) = (model.provider.api, &self.failures.most_requests);
        let usual = limits(api);
        let within = BatchLimits {
            requests: learnt.get(&model.name).copied().unwrap_or(usual.requests),
            bytes: usual.bytes.min(MOST_BYTES),
            ..usual
        };
        let (mut draft, mut keys) = (Draft::within(api, within), Vec::new());
        let mut saved = self.on_disk(self.files.create_requests(tag))?;
        for extent in calls {
            let line = self.on_disk(extent.read(queue))?;
            let call = self.parse(&line)?;
            let (cause, detail) = match draft.push(&call.key.to_string(), call.body.as_bytes()) {
                Ok(()) => {
                    self.on_disk(saved.write_all(&line))?;
                    keys.push(call.key);
                    continue;
                }
                Err(_) if !draft.is_empty() => break,
                Err(DraftError::Invalid(why)) => (Cause::RejectedRequest, why),
                Err(_) => (Cause::RequestTooLarge, "it fits in no batch".to_owned()),
            };
            let failure = Failure {
                cause,
                detail: detail.into(),
                attempts: 0,
                lost_attempts: 0,
            };
            self.refuse_first(model, queue, calls, &failure)?;
            break;
        }
        self.on_disk(saved.flush().and_then(|()| saved.get_ref().sync_all()))?;
        Ok((draft, keys))
    }

    fn refuse_first(
        &mut self,
        model: &Model,
        queue: &File,
        calls: &[Extent],
        failure: &Failure,
    ) -> Result<(), CallError> {
        if let Some(extent) = calls.first() {
            let line = self.on_disk(extent.read(queue))?;
            self.give_up(model, &self.parse(&line)?, failure)?;
        }
        self.on_disk(self.files.save_failures(&self.failures))
    }
}
