//! A batched run's rounds: each asks for every call that the replies so far make possible.

use crate::{
    call::{
        CallError,
        batch::{Batcher, Submitted},
    },
    run::options::RunOptions,
};

/// Events whose calls the budget has no room for.
pub struct Unfinished {
    /// In order.
    pub positions: Vec<usize>,
    pub reason: String,
}

/// Why the rounds ended before every event had its replies.
pub enum Break {
    Budget(Unfinished),
    /// Batches are open, as these words say, and are not waited for.
    Detached(String),
    /// The caller has the reason.
    Stopped,
}

impl From<CallError> for Break {
    fn from(_: CallError) -> Self {
        Self::Stopped
    }
}

/// Takes up the batches of an earlier run, whether or not this one batches its own calls.
pub async fn resume(batcher: &mut Batcher<'_>, options: &RunOptions) -> Result<(), Break> {
    batcher.collect_ended().await?;
    wait(batcher, options).await
}

/// Submits what a pass over events set aside, and waits for it. `unfinished` is in order.
pub async fn round(
    batcher: &mut Batcher<'_>,
    unfinished: &[usize],
    options: &RunOptions,
) -> Result<(), Break> {
    match batcher.submit().await? {
        Submitted::Some => wait(batcher, options).await,
        Submitted::None(reason) => {
            let positions = unfinished.to_vec();
            Err(Break::Budget(Unfinished { positions, reason }))
        }
    }
}

async fn wait(batcher: &mut Batcher<'_>, options: &RunOptions) -> Result<(), Break> {
    let Some(open) = batcher.describe_open() else {
        return Ok(());
    };
    if options.detach && batcher.would_outlive_the_run() {
        return Err(Break::Detached(open));
    }
    options.observer.notice(if options.detach {
        format!("Waiting for {open} despite --detach: the built-in simulator ends with this process, and its batches with it.")
    } else {
        format!("Waiting for {open}, which can take a day. If you stop the run, the same command collects later.")
    });
    Ok(batcher.wait().await?)
}
