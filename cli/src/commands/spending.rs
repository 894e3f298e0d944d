//! What the commands that make paid calls have in common.

use std::io;
use std::sync::Arc;

use reenact_calls::{Forecast, Options};
use reenact_providers::Halt;

use super::block_on;
use crate::exit::Exit;
use crate::progress::Display;
use crate::signals::Signals;

/// Runs a task that may make paid calls. The user is asked before a large sum is spent, and a
/// signal stops the task without losing a reply.
pub(super) fn spend<T>(
    display: &Arc<Display>,
    mut options: Options,
    task: impl AsyncFnOnce(&Options) -> T,
) -> io::Result<T> {
    let prompter = display.clone();
    options.observer.approver = Some(Arc::new(move |forecast: &Forecast| {
        prompter.approves(forecast)
    }));
    let result = block_on(async {
        let (signals, interrupt) = (Signals::listen()?, options.interrupt.clone());
        tokio::spawn(stop_on_signal(signals, interrupt, display.clone()));
        Ok(task(&options).await)
    });
    display.clear();
    result?
}

async fn stop_on_signal(mut signals: Signals, interrupt: Halt, display: Arc<Display>) {
    signals.next().await;
    display.say("Stopping once the calls in flight are saved. Press Ctrl-C again to abandon them.");
    interrupt.raise();
    signals.next().await;
    display.clear();
    display.say("Stopped. Run the same command again to resume.");
    std::process::exit(Exit::Incomplete as i32);
}
