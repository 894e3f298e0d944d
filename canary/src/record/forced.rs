//! Tells structured output from a loop that begins with a forced call.
//!
//! A call that is forced, to the only tool on offer, is nearly always the answer, so its turn is
//! written at once. If the client then sends that tool's result, later turns that use the tool
//! wait for one.

use std::num::NonZeroUsize;

use lru::LruCache;

use super::digest::Digest;
use super::identity::TurnKey;

const REMEMBERED: NonZeroUsize = NonZeroUsize::MIN.saturating_add(9_999);

pub struct ForcedCalls {
    /// The tool of each turn that was written at once, by the key that its next call would have.
    written: LruCache<Digest, Digest>,
    looping: LruCache<Digest, ()>,
}

impl ForcedCalls {
    pub fn new() -> Self {
        Self {
            written: LruCache::new(REMEMBERED),
            looping: LruCache::new(REMEMBERED),
        }
    }

    pub fn begins_loops(&mut self, tool: Digest) -> bool {
        self.looping.get(&tool).is_some()
    }

    pub fn wrote(&mut self, turn_key: TurnKey, tool: Digest) {
        self.written.put(turn_key.key, tool);
    }

    /// Notes a call for which no turn was waiting.
    pub fn missed(&mut self, turn_keys: &[TurnKey]) {
        if let Some(tool) = turn_keys
            .iter()
            .find_map(|turn_key| self.written.pop(&turn_key.key))
        {
            self.looping.put(tool, ());
        }
    }
}
