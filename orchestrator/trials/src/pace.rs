//! Near the end of a budget, finishes the events that have begun before it begins others.

use tokio::sync::{Mutex, watch};

#[derive(Default)]
pub struct Pace {
    /// The next event holds this, so that events begin in the sample's order.
    turn: Mutex<()>,
    under_way: watch::Sender<u32>,
}

impl Pace {
    /// Starts an event's `work` once the budget `affords` it beside those under way, or once none
    /// is under way.
    pub async fn admit<T>(
        &self,
        affords: impl Fn(u32) -> bool,
        work: impl Future<Output = T>,
    ) -> T {
        let turn = self.turn.lock().await;
        let mut under_way = self.under_way.subscribe();
        let _ = (under_way.wait_for(|&others| others == 0 || affords(others + 1))).await;
        self.under_way.send_modify(|count| *count += 1);
        drop(turn);
        let result = work.await;
        self.under_way.send_modify(|count| *count -= 1);
        result
    }
}
