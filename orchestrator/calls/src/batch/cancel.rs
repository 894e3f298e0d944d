//! Cancels a run's open batches, and collects what they had already answered.

use std::path::{Path, PathBuf};

use futures_util::future::BoxFuture;
use reenact_plan::{CallNeeds, Error, Model};
use reenact_providers::batch::{Batch, Batches, State};
use reenact_providers::{Cause, Failure};
use reenact_runfolder::{Folder, SavedBatch};
use serde::Serialize;

use super::Batcher;
use crate::cache::open::open_cache;
use crate::call::CallError;
use crate::connect::connect;
use crate::context::{Resources, RunContext};
use crate::options::Options;
use crate::progress::Progress;

/// What came of cancelling one run's batches.
#[derive(Debug, Serialize)]
pub struct Cancelled {
    pub folder: PathBuf,
    /// The batches that were open.
    pub batches: usize,
    /// The calls in those batches.
    pub calls: usize,
    /// The calls that had been answered, whose replies are now stored.
    pub answered: u64,
    /// All that the run has spent, those replies included. It is `None` if a price is unknown.
    pub spent_usd: Option<f64>,
    /// Why it stopped before every batch was collected, if it did.
    pub stopped: Option<String>,
}

/// Cancels the batches of the run in `folder`, and waits for them to end. No call is bought.
pub fn cancel_batches<'a>(
    needs: CallNeeds<'a>,
    folder: &'a Path,
    options: &'a Options,
) -> BoxFuture<'a, Result<Cancelled, Error>> {
    Box::pin(async move {
        let folder = Folder::try_take(folder)?.ok_or_else(|| {
            Error::bad_input(format!(
                "a run is still going in {}; stop it with Ctrl-C, and then cancel its batches",
                folder.display()
            ))
        })?;
        let connections = connect(&[needs]).await?;
        let cache = open_cache(options).await?;
        let resources = Resources {
            connections: &connections.by_plan[0],
            live: None,
            cache: &*cache,
            options,
        };
        let context = RunContext::open(needs, &folder, None, resources)?;
        let sent_before = context.ledger.lock().calls().sent;
        let (mut batches, mut calls) = (0, 0);
        if let Ok(mut batcher) = Batcher::open(&context, needs.models, folder.path()) {
            batches = batcher.open.len();
            calls = batcher.open.iter().map(|saved| saved.requests).sum();
            // The journal is about to grow, so the run's tables and manifest would be out of date.
            folder.clear_derived()?;
            // Any error has stopped the context, which keeps the reason.
            let _ = context.until_interrupted(batcher.cancel()).await;
        }
        context.sync();
        let ledger = context.ledger.lock();
        Ok(Cancelled {
            folder: folder.path().to_owned(),
            batches,
            calls,
            answered: ledger.calls().sent.saturating_sub(sent_before),
            spent_usd: ledger.spent_usd(),
            stopped: context.stop_reason().map(str::to_owned),
        })
    })
}

impl Batcher<'_> {
    async fn cancel(&mut self) -> Result<(), CallError> {
        self.is_cancelled = true;
        let mut refusal = None;
        for saved in &self.open {
            let (model, client) = self.client(&saved.model)?;
            match self.cancel_one(model, client, saved).await {
                Ok(()) => {}
                // Collecting decides what becomes of a batch that cannot be found.
                Err(failure) if matches!(failure.cause, Cause::NotFound | Cause::NoBatches) => {}
                // The other batches are still cancelled, since they are still costing money.
                Err(failure) => refusal = refusal.or(Some((model, failure))),
            }
        }
        if let Some((model, failure)) = refusal {
            return Err(self.stop(model, "cannot cancel a batch", &failure));
        }
        self.collect_ended().await?;
        if let Some(open) = self.describe_open() {
            self.context.observer.emit(Progress::Waiting(format!(
                "Waiting for {open} to end, which can take some minutes, to keep what was already answered."
            )));
        }
        self.wait().await
    }

    async fn cancel_one(
        &self,
        model: &Model,
        client: &Batches,
        saved: &SavedBatch,
    ) -> Result<(), Failure> {
        let halt = &self.context.halt;
        let id = match &saved.id {
            Some(id) => id.clone(),
            None => {
                let found = (client.find(&saved.tag, saved.requests, saved.time, halt)).await?;
                // A batch that only has the same size and time may be someone else's.
                let Some(batch) = found.into_iter().find(|batch| batch.has_tag(&saved.tag)) else {
                    let words = "a batch's id was never learnt, so it cannot be cancelled from here; cancel it in the provider's console, or let it end.";
                    self.notice(model, words);
                    return Ok(());
                };
                batch.id
            }
        };
        let Err(failure) = client.cancel(&id, halt).await else {
            return Ok(());
        };
        // A provider may refuse to cancel a batch that has ended, or is already ending.
        let is_going_on = |batch: Batch| batch.state == State::Working && !batch.is_cancelling;
        match is_going_on(client.status(&id, halt).await?) {
            true => Err(failure),
            false => Ok(()),
        }
    }
}
