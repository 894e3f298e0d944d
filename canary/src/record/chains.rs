//! Recent replies of the Responses API, which a later call may name in place of its history.

use std::num::NonZeroUsize;
use std::sync::{Arc, Weak};

use lru::LruCache;

use super::digest::Digest;
use super::identity::Identity;
use super::text::Chain;

/// Identities are small and decide the arm, so they are kept longer than the text.
pub struct Chains {
    /// The value is `None` for an id that the server gave twice, which is ambiguous.
    responses: LruCache<Digest, Option<(Identity, Weak<Chain>)>>,
    /// The chains that no call has continued yet. They keep their earlier links alive.
    ends: LruCache<Digest, Arc<Chain>>,
    bytes: usize,
    max_bytes: usize,
}

impl Chains {
    pub fn new(responses: usize, max_bytes: usize) -> Self {
        Self {
            responses: LruCache::new(NonZeroUsize::new(responses).unwrap_or(NonZeroUsize::MIN)),
            ends: LruCache::unbounded(),
            bytes: 0,
            max_bytes,
        }
    }

    pub fn remember(
        &mut self,
        response: Digest,
        identity: Identity,
        previous: Option<Digest>,
        chain: Option<Arc<Chain>>,
    ) {
        if self.responses.contains(&response) || previous == Some(response) {
            self.responses.put(response, None);
            self.release(response);
            return;
        }
        let chain = chain.filter(|chain| chain.bytes <= self.max_bytes);
        let link = chain.as_ref().map_or_else(Weak::new, Arc::downgrade);
        if let Some((forgotten, _)) = self.responses.push(response, Some((identity, link))) {
            self.release(forgotten);
        }
        let Some(chain) = chain else {
            return;
        };
        previous
            .into_iter()
            .for_each(|previous| self.release(previous));
        self.bytes += chain.bytes;
        self.ends.put(response, chain);
        while self.bytes > self.max_bytes
            && let Some((_, oldest)) = self.ends.pop_lru()
        {
            self.bytes -= oldest.bytes;
        }
    }

    /// The identity of a response, and its chain if that is still in memory.
    pub fn recall(&mut self, response: Digest) -> Option<(Identity, Option<Arc<Chain>>)> {
        let (identity, chain) = self.responses.get(&response)?.as_ref()?;
        Some((*identity, chain.upgrade()))
    }

    fn release(&mut self, response: Digest) {
        self.bytes -= self.ends.pop(&response).map_or(0, |chain| chain.bytes);
    }
}
