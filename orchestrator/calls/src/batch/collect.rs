//! Waits for batches, and stores their replies in the journal and the cache.

use std::collections::HashMap;
use std::fs::File;
use std::time::Duration;

use futures_util::future::BoxFuture;
use reenact_cache::Key;
use reenact_plan::Model;
use reenact_providers::batch::{Batch, Outcome, State};
use reenact_providers::{Cause, Failure, Scope};
use reenact_runfolder::{CallStatus, Extent, Money, SavedBatch, now};
use reenact_wire::{Request, Usage};

use super::Batcher;
use super::queue::{Queued, scan};
use crate::call::{CallError, new_entry};

const FIRST_WAIT: Duration = Duration::from_millis(20);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// A retry can take a day, so there are fewer than for a direct call.
const MOST_RETRIES: u32 = 3;

/// A batch's calls that the journal does not answer.
struct Unanswered {
    file: File,
    /// The calls, by the id that the provider knows.
    calls: HashMap<String, Waiting>,
}

struct Waiting {
    extent: Extent,
    worst: Money,
    outcome: BatchOutcome,
}

enum BatchOutcome {
    Absent,
    Again(Failure),
    Failed(Failure),
}

impl BatchOutcome {
    fn was_attempted(&self) -> bool {
        match self {
            Self::Absent => false,
            Self::Again(failure) | Self::Failed(failure) => failure.cause != Cause::Expired,
        }
    }
}

impl Batcher<'_> {
    /// Collects until no batch is open.
    pub fn wait(&mut self) -> BoxFuture<'_, Result<(), CallError>> {
        Box::pin(async move {
            let mut wait = FIRST_WAIT;
            loop {
                self.collect_ended().await?;
                if self.open.is_empty() {
                    return Ok(());
                }
                let halted = tokio::time::timeout(wait, self.context.halt.raised()).await;
                if halted.is_ok() {
                    return Err(CallError::Stopped);
                }
                wait = (wait * 2).min(LONGEST_WAIT);
            }
        })
    }

    /// Looks once at each open batch.
    pub fn collect_ended(&mut self) -> BoxFuture<'_, Result<(), CallError>> {
        Box::pin(async move {
            for saved in self.open.clone() {
                if self.context.is_stopping() {
                    return Err(CallError::Stopped);
                }
                self.look_at(&saved).await?;
            }
            Ok(())
        })
    }

    async fn look_at(&mut self, saved: &SavedBatch) -> Result<(), CallError> {
        let (model, client) = self.client(&saved.model)?;
        let halt = &self.context.halt;
        let found = match &saved.id {
            Some(id) => client.status(id, halt).await.map(|batch| vec![batch]),
            None => (client.find(&saved.tag, saved.requests, saved.time, halt)).await,
        };
        let mut batches = match found {
            Ok(batches) => batches,
            Err(failure) if matches!(failure.cause, Cause::NotFound | Cause::NoBatches) => {
                if let Some(id) = &saved.id {
                    self.accept_loss(model, saved, id, &failure)?;
                }
                Vec::new()
            }
            Err(failure) => return Err(self.stop(model, "cannot look up a batch", &failure)),
        };
        if saved.id.is_none() {
            // If batches carry no tag, any unknown one may be ours. The ids of its results will tell.
            let is_known = |id: &str| self.open.iter().any(|open| open.id.as_deref() == Some(id));
            batches.retain(|batch| !is_known(&batch.id));
            if batches.is_empty() && self.may_yet_be_listed(saved)? {
                return Ok(());
            }
            // A list can lag behind a batch's own status.
            for batch in &mut batches {
                let now = client.status(&batch.id, halt).await;
                *batch =
                    now.map_err(|failure| self.stop(model, "cannot look up a batch", &failure))?;
            }
        }
        if (batches.iter()).any(|batch| matches!(batch.state, State::Working)) {
            return Ok(());
        }
        let mut left = self.unanswered(saved)?;
        let mut rejection = None;
        for batch in &batches {
            match &batch.state {
                State::Failed(failure) => rejection = Some(failure),
                _ => self.read_results(model, saved, batch, &mut left).await?,
            }
        }
        self.context.sync();
        if self.context.is_stopping() {
            return Err(CallError::Stopped);
        }
        let settled = match rejection {
            Some(failure) => self.rejected(model, saved, failure),
            None => {
                let listed = batches.first().map(|batch| batch.id.as_str());
                self.settle(model, saved.id.as_deref().or(listed), left)
            }
        };
        self.on_disk(self.files.save_failures(&self.failures))?;
        self.forget(&saved.tag).await?;
        self.open.retain(|other| other.tag != saved.tag);
        if self.open.is_empty() {
            self.on_disk(self.files.remove_give_up_file())?;
        }
        for batch in &batches {
            // A file left at the provider does the run no harm.
            let _ = client.clean_up(batch, halt).await;
        }
        settled
    }

    /// A provider may still be receiving a batch after our process has gone, and a large one takes
    /// longer. The wait starts at the first miss, since the upload may have taken any time.
    fn may_yet_be_listed(&mut self, saved: &SavedBatch) -> Result<bool, CallError> {
        if let Some(missed_at) = saved.missed_at {
            let wait_s = (2 + saved.requests as u64 / 10).min(300);
            return Ok(now().abs_diff(missed_at) <= wait_s);
        }
        let missed = SavedBatch {
            missed_at: Some(now()),
            ..saved.clone()
        };
        self.on_disk(self.files.save(&missed))?;
        if let Some(open) = self.open.iter_mut().find(|open| open.tag == saved.tag) {
            *open = missed;
        }
        Ok(true)
    }

    /// Stops the run unless the batch is known to be gone. It may only be hidden from this API key.
    fn accept_loss(
        &self,
        model: &Model,
        saved: &SavedBatch,
        id: &str,
        failure: &Failure,
    ) -> Result<(), CallError> {
        let give_up = self.files.give_up_file();
        if !saved.should_be_kept() || give_up.exists() {
            return Ok(());
        }
        Err(self.context.stop(format!(
            "{}: cannot find batch {id} or its results ({failure}), though it may be \
             paid for; use a key of the workspace or project that submitted it. To give up the \
             batches that cannot be found and buy their calls again, create the empty file {}",
            model.title(),
            give_up.display()
        )))
    }

    fn unanswered(&self, saved: &SavedBatch) -> Result<Unanswered, CallError> {
        let mut all: Vec<(Key, Waiting)> = Vec::with_capacity(saved.requests);
        let read = self.files.requests(saved).and_then(|file| {
            scan(&file, |call, extent| {
                let waiting = Waiting {
                    extent,
                    worst: Money::from_usd(call.worst_usd),
                    outcome: BatchOutcome::Absent,
                };
                all.push((call.key, waiting));
            })?;
            Ok(file)
        });
        let file = read.map_err(|error| {
            let tag = &saved.tag;
            (self.context).stop(format!("cannot read the requests of batch {tag}: {error}"))
        })?;
        let mut calls = HashMap::new();
        for (key, waiting) in all {
            // An earlier run may have been killed while it collected.
            if self.context.journaled(&key)?.is_none() {
                calls.insert(key.to_string(), waiting);
            }
        }
        Ok(Unanswered { file, calls })
    }

    async fn read_results(
        &mut self,
        model: &Model,
        saved: &SavedBatch,
        batch: &Batch,
        left: &mut Unanswered,
    ) -> Result<(), CallError> {
        let (_, client) = self.client(&model.name)?;
        let context = self.context;
        let mut results = client.results(batch, &context.halt);
        loop {
            let item = match results.next().await {
                Ok(Some(item)) => item,
                Ok(None) => {
                    if self.is_cancelled && saved.id.is_some() {
                        // A call that the user withdrew is not billed, and has not used up a try.
                        left.calls.retain(|_, call| call.outcome.was_attempted());
                    }
                    return Ok(());
                }
                Err(failure) if failure.cause == Cause::NotFound => {
                    return self.accept_loss(model, saved, &batch.id, &failure);
                }
                Err(failure) => return Err(self.stop(model, "cannot read a batch", &failure)),
            };
            let Some(waiting) = left.calls.get_mut(&item.id) else {
                continue;
            };
            match item.outcome {
                Outcome::Again(failure) => waiting.outcome = BatchOutcome::Again(failure),
                Outcome::Failed(failure) => waiting.outcome = BatchOutcome::Failed(failure),
                Outcome::Answered { body, reply } => {
                    let line = self.on_disk(waiting.extent.read(&left.file))?;
                    let call = self.parse(&line)?;
                    self.keep(model, &call, &body, reply.usage).await?;
                    left.calls.remove(&item.id);
                }
            }
        }
    }

    /// Stores a reply. If this fails, the batch stays open and is read again.
    async fn keep(
        &mut self,
        model: &Model,
        call: &Queued<'_>,
        reply: &str,
        usage: Option<Usage>,
    ) -> Result<(), CallError> {
        let entry = new_entry(reply.to_owned(), None);
        let (context, request, key) = (self.context, Request::default(), call.key);
        let (model_call, body) = (call.model_call(model, &request), call.body.as_bytes());
        context.journal(
            &model_call,
            key,
            body,
            CallStatus::Batched,
            Ok((&entry, usage)),
        )?;
        let price = model.price.as_ref();
        let cost =
            (context.ledger.lock()).add_paid(key, CallStatus::Batched, price, usage.as_ref());
        match cost {
            Some(cost) => context.budget.charge(cost),
            None => self.on_disk(
                context
                    .budget
                    .add_unconfirmed(Money::from_usd(call.worst_usd)),
            )?,
        }
        self.failures.tries.remove(&key);
        context.report();
        let cached = context.cache.add(&key, &entry).await;
        cached.map(drop).map_err(|error| context.stop(error))
    }

    /// Handles a batch that the provider turned down without running or billing any of it.
    fn rejected(
        &mut self,
        model: &Model,
        saved: &SavedBatch,
        why: &Failure,
    ) -> Result<(), CallError> {
        match why.cause {
            // Its queue was full of our other batches.
            Cause::RateLimited if !saved.is_first => Ok(()),
            Cause::RateLimited | Cause::RequestTooLarge | Cause::RejectedRequest
                if saved.requests > 1 =>
            {
                let words = format!("a batch was turned down ({why}); smaller ones are tried.");
                self.notice(model, &words);
                (self.failures.most_requests).insert(saved.model.clone(), saved.requests / 2);
                Ok(())
            }
            _ => {
                // Its size was not the cause.
                self.failures.most_requests.remove(&saved.model);
                Err(self.stop(model, "a batch was turned down", why))
            }
        }
    }

    /// Decides what becomes of the calls that got no reply. The next pass asks for those not given up.
    fn settle(
        &mut self,
        model: &Model,
        id: Option<&str>,
        left: Unanswered,
    ) -> Result<(), CallError> {
        let mut calls: Vec<_> = left.calls.into_values().collect();
        calls.sort_by_key(|call| call.extent.offset);
        let is_absent = |call: &&Waiting| matches!(call.outcome, BatchOutcome::Absent);
        let absent = calls.iter().filter(is_absent).count();
        let may_be_billed = |call: &&Waiting| match &call.outcome {
            // Even a batch that was never listed may have been created.
            BatchOutcome::Absent => true,
            BatchOutcome::Again(failure) | BatchOutcome::Failed(failure) => {
                failure.lost_attempts > 0
            }
        };
        let unconfirmed = calls.iter().filter(may_be_billed);
        let unconfirmed = unconfirmed.fold(Money::default(), |sum, call| sum + call.worst);
        self.on_disk(self.context.budget.add_unconfirmed(unconfirmed))?;
        if absent > 0 {
            let words = match id {
                Some(id) => format!(
                    "it has no results for {absent} calls of batch {id}; they may have been billed, and are asked for again."
                ),
                None => format!(
                    "a batch of {absent} calls was never confirmed, and is not in the provider's list; its calls may have been billed, and are asked for again."
                ),
            };
            self.notice(model, &words);
        }

        let retries = model.provider.retry_policy.retries.min(MOST_RETRIES);
        let (mut again, mut stuck) = (0, 0);
        for waiting in calls {
            let line = self.on_disk(waiting.extent.read(&left.file))?;
            let call = self.parse(&line)?;
            let tries = self.failures.tries.entry(call.key).or_default();
            *tries += 1;
            match &waiting.outcome {
                BatchOutcome::Failed(failure) => self.give_up(model, &call, failure)?,
                BatchOutcome::Again(_) if *tries <= retries => again += 1,
                BatchOutcome::Absent if *tries <= retries.max(1) => {}
                BatchOutcome::Again(failure) if is_caused_by_call(failure) => {
                    self.give_up(model, &call, failure)?;
                }
                BatchOutcome::Again(_) | BatchOutcome::Absent => {
                    *tries = 0;
                    stuck += 1;
                }
            }
        }
        if stuck > 0 {
            let name = model.title();
            return Err(self.context.stop(format!(
                "{name}: {stuck} calls went unanswered in batch after batch; try again later, or without --batch"
            )));
        }
        if again > 0 {
            let words =
                format!("{again} batched calls expired or failed, and are asked for again.");
            self.notice(model, &words);
        }
        Ok(())
    }
}

/// A call that the provider never reached is not at fault, so its trial must not go unscored.
fn is_caused_by_call(failure: &Failure) -> bool {
    failure.cause.scope() == Scope::Trial && failure.cause != Cause::Expired
}
