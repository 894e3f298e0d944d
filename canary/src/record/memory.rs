//! The memory that users' text may take, wherever in the recorder it is.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// The bytes that are still free.
#[derive(Clone)]
pub struct MemoryBudget(Arc<AtomicUsize>);

/// Bytes that are free again once it is dropped.
pub struct Lease {
    memory: MemoryBudget,
    bytes: usize,
}

impl MemoryBudget {
    pub fn new(bytes: usize) -> Self {
        Self(Arc::new(AtomicUsize::new(bytes)))
    }

    pub fn empty_lease(&self) -> Lease {
        let memory = self.clone();
        Lease { memory, bytes: 0 }
    }

    pub fn lease(&self, bytes: usize) -> Option<Lease> {
        let mut lease = self.empty_lease();
        lease.grow_to(bytes).then_some(lease)
    }
}

impl Lease {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Returns whether there was enough memory.
    pub fn grow_to(&mut self, bytes: usize) -> bool {
        let more = bytes.saturating_sub(self.bytes);
        let take = |free: usize| free.checked_sub(more);
        let fits = self.memory.0.fetch_update(Relaxed, Relaxed, take).is_ok();
        if fits {
            self.bytes += more;
        }
        fits
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.memory.0.fetch_add(self.bytes, Relaxed);
    }
}
