//! Sends many calls at once through a provider's batch service.
//!
//! Fill a [`Draft`], [`create`](Batches::create) it, ask for its [`status`](Batches::status) until
//! it ends, read its [`results`](Batches::results), and [`clean_up`](Batches::clean_up). A batch
//! whose id was never learnt can be [found](Batches::find) again.

mod client;
mod draft;
pub(crate) mod item;
mod results;
pub(crate) mod retries;
pub(crate) mod service;
pub(crate) mod status;

pub use client::Batches;
pub use draft::{Draft, DraftError, limits};
pub use item::{Item, Outcome};
pub use results::Results;
pub use service::BatchLimits;
pub use status::{Batch, State};
