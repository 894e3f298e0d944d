//! A batched run's rounds: each asks for every call that the replies so far make possible.

use futures_util::{StreamExt, stream};
use reenact_calls::RunContext;
use reenact_calls::{Batcher, Options, Progress, Submitted};
use reenact_plan::Plan;
use reenact_runfolder::Folder;

/// After any other batch error the run has stopped already, and keeps its first reason.
const INTERRUPTED: &str = "it was interrupted";

/// Events whose calls the budget has no room for.
pub struct Unfinished {
    /// Their positions, ascending.
    pub positions: Vec<usize>,
    pub reason: String,
}

pub struct Rounds<'a> {
    context: &'a RunContext<'a>,
    /// None if the open batches cannot be read, which has stopped the run.
    batcher: Option<Batcher<'a>>,
    options: Options,
}

impl<'a> Rounds<'a> {
    /// Collects an earlier run's batches, even if this run does not batch. This must come before
    /// any call, since an open batch may hold its reply and counts against the budget.
    pub async fn resume(
        plan: &'a Plan,
        folder: &Folder,
        context: &'a RunContext<'a>,
        options: &Options,
    ) -> Self {
        let mut batcher = Batcher::open(context, &plan.models, folder.path()).ok();
        if let Some(batcher) = &mut batcher {
            match batcher.collect_ended().await {
                Ok(()) => wait(batcher, context, options).await,
                Err(_) => drop(context.stop(INTERRUPTED)),
            }
        }
        Self {
            context,
            batcher,
            options: options.clone(),
        }
    }

    /// Tries the events at `left` and submits their queued calls, until each `is_answered`. It does
    /// not stop the run when the budget ends, so that the finished events still get their rows.
    pub async fn gather<F: Future<Output = bool>>(
        &mut self,
        mut left: Vec<usize>,
        at_once: usize,
        is_answered: impl Fn(usize) -> F,
    ) -> Option<Unfinished> {
        let (context, batcher) = (self.context, self.batcher.as_mut()?);
        batcher.begin_queueing();
        let is_answered = &is_answered;
        loop {
            let events = (left.into_iter())
                .take_while(|_| !context.is_stopping())
                .map(|position| async move { (position, is_answered(position).await) });
            let mut results = stream::iter(events).buffer_unordered(at_once);
            left = Vec::new();
            while let Some((position, has_replies)) = results.next().await {
                left.extend((!has_replies).then_some(position));
                tokio::task::coop::consume_budget().await;
            }
            if context.is_stopping() || !batcher.has_waiting_calls() {
                return None;
            }
            left.sort_unstable();
            match batcher.submit().await {
                Ok(Submitted::Some) => wait(batcher, context, &self.options).await,
                Ok(Submitted::None(reason)) => {
                    return Some(Unfinished {
                        positions: left,
                        reason,
                    });
                }
                Err(_) => drop(context.stop(INTERRUPTED)),
            }
        }
    }

    /// Clears up, unless the run is to go on later.
    pub fn finish(self) {
        if let Some(batcher) = self.batcher.filter(|_| !self.context.is_stopping()) {
            batcher.finish();
        }
    }
}

/// Collects the open batches, or else stops the run.
async fn wait(batcher: &mut Batcher<'_>, context: &RunContext<'_>, options: &Options) {
    let Some(open) = batcher.describe_open() else {
        return;
    };
    if options.detach && batcher.would_outlive_the_run() {
        context.stop(format!("it detached from {open}"));
        return;
    }
    let message = if options.detach {
        format!(
            "Waiting for {open} despite --detach: the built-in simulator ends with this process, and its batches with it."
        )
    } else {
        format!(
            "Waiting for {open}, which can take a day. If you stop the run, the same command collects later."
        )
    };
    options.observer.emit(Progress::Waiting(message));
    if batcher.wait().await.is_err() {
        context.stop(INTERRUPTED);
    }
}
