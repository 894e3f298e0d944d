//! Keeps processes that share a cache from buying one reply twice.
//!
//! A call waits here before it holds a slot or a reservation, and the holder of a claim waits for
//! no other claim. So two processes can never wait for each other.

use std::time::Duration;

use reenact_cache::{Claim, Entry, Hold, Key};

use crate::call::CallError;
use crate::context::RunContext;
use crate::progress::Progress;

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

pub const IN_OPEN_BATCH: &str = "another run on this cache has some of the same calls in an open batch; \
    run this again once that run has collected it, or in two days";

/// How the wait for a key ended.
pub enum Claimed {
    /// This process is to buy the reply.
    Ours(Hold),
    /// Another process bought it.
    Stored(Entry),
}

impl RunContext<'_> {
    /// Waits while another process is buying the reply, unless the run stops.
    pub(crate) async fn claim(&self, key: &Key) -> Result<Claimed, CallError> {
        let mut pause = FIRST_PAUSE;
        loop {
            let claim = self.cache.claim(key).await;
            match claim.map_err(|error| self.stop(error))? {
                Claim::Ours(hold) => return Ok(Claimed::Ours(hold)),
                Claim::Stored(entry) => return Ok(Claimed::Stored(entry)),
                Claim::InBatch => return Err(self.stop(IN_OPEN_BATCH)),
                Claim::Theirs => {}
            }
            if pause == LONGEST_PAUSE {
                self.reported_wait.call_once(|| {
                    let message = "Waiting for replies that another run on this cache is buying.";
                    self.observer.emit(Progress::Waiting(message.to_owned()));
                });
            }
            if (tokio::time::timeout(pause, self.halt.raised()).await).is_ok() {
                return Err(CallError::Stopped);
            }
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }
}
