//! Decides when an event begins.

use reenact_calls::{STAGES, next_stage};
use tokio::sync::{Mutex, watch};

/// Events begin in groups of about this many bytes. Each group first lets the one before go through
/// its stages, so a cache or a quick server keeps few long prompts in memory.
const GROUP_BYTES: u64 = 64 << 10;

#[derive(Default)]
pub struct Pace {
    /// The bytes of the latest group. The next event holds the lock, so that events begin in the
    /// sample's order.
    group: Mutex<u64>,
    under_way: watch::Sender<u32>,
}

impl Pace {
    /// Starts the `work` on an event of `bytes` once the budget `affords` it beside those under
    /// way, or once none is under way. So the end of a budget goes to events that have begun.
    pub async fn admit<T>(
        &self,
        bytes: u64,
        affords: impl Fn(u32) -> bool,
        work: impl Future<Output = T>,
    ) -> T {
        let mut group = self.group.lock().await;
        if *group >= GROUP_BYTES {
            for _ in 0..STAGES {
                next_stage().await;
            }
            *group = 0;
        }
        *group += bytes;
        let mut under_way = self.under_way.subscribe();
        let _ = (under_way.wait_for(|&others| others == 0 || affords(others + 1))).await;
        self.under_way.send_modify(|count| *count += 1);
        drop(group);
        let result = work.await;
        self.under_way.send_modify(|count| *count -= 1);
        result
    }
}
