//! The signal to send nothing more.

use std::sync::Arc;

use tokio::sync::watch;

/// Stops calls that are queued or waiting to retry. Calls in flight finish, as they are paid for.
///
/// Clones share one signal, which cannot be lowered.
#[derive(Clone, Debug, Default)]
pub struct Halt(Arc<watch::Sender<bool>>);

impl Halt {
    pub fn raise(&self) {
        self.0.send_replace(true);
    }

    pub fn is_raised(&self) -> bool {
        *self.0.borrow()
    }

    /// Waits until the signal is raised.
    pub async fn raised(&self) {
        // The channel cannot close while `self` holds its sender.
        let _ = self.0.subscribe().wait_for(|raised| *raised).await;
    }

    /// The result of `work`, unless the signal is raised first.
    pub(crate) async fn unless_raised<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        if self.is_raised() {
            return None;
        }
        // `work` is polled first, so that it need not subscribe if it is ready at once.
        tokio::select! {
            biased;
            done = work => (!self.is_raised()).then_some(done),
            () = self.raised() => None,
        }
    }
}
