//! Keeps the events of a group in step.

/// About how often an event of one call for each arm passes [`next_stage`]. A wrong count costs only
/// some CPU time.
pub const STAGES: usize = 20;

/// Lets the other events run up to this point too. The code for a whole event does not fit in a
/// processor's cache, so running each stage for a group of events saves a quarter of the CPU time.
pub async fn next_stage() {
    tokio::task::yield_now().await;
}
