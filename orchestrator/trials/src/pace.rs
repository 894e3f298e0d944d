//! Near the end of a budget, finishes the events that have begun before it begins others.

use tokio::sync::{Mutex, watch};

#[derive(Default)]
pub struct Pace {
    /// Held by the event that is next, so that they begin in the sample's order.
    turn: Mutex<()>,
    under_way: watch::Sender<u32>,
}

impl Pace {
    /// Does an event's `work` once `affords` says that so many events can be paid for together,
    /// or no other is under way.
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
