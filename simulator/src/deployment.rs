//! The state that a simulator's routes share.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::State;

use crate::Settings;
use crate::batch::BatchStore;

pub(crate) type Shared = State<Arc<Deployment>>;

#[derive(Default)]
pub(crate) struct Deployment {
    pub settings: Settings,
    pub batch_store: Mutex<BatchStore>,
    pub requests: AtomicU64,
    pub faults: AtomicU64,
    pub answers: AtomicU64,
}

impl Deployment {
    pub(crate) fn batch_store(&self) -> MutexGuard<'_, BatchStore> {
        self.batch_store
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}
