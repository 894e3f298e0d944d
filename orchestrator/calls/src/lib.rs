//! Gets replies from models and live tools, within the budget.
//!
//! Trials make their calls through a [`ReplySource`]. In a run that is a [`RunContext`].
//!
//! - `lookup` tries the journal and the cache, and `claim` keeps two processes from buying one reply.
//! - `send` stores what `paid_call` buys, over the clients from `connect`. `batch` queues calls for
//!   a provider's batch API instead, and `live` calls live tools.
//! - `order` holds back a call until its `prefixes` are in the provider's prompt cache.
//! - `budget` reserves each call's worst case from `bound`, and `earlier` adds earlier runs' spend.
//! - `embeddings` buys the vectors of texts, which belong to no run and so have no journal.
//! - `stages` keeps a group of events in step, which saves CPU time.
//! - `cache` opens the cache, `options` holds a command's flags, and `progress` reports to its user.
//!
//! Async functions that other crates await return boxed futures, so that they are compiled once.

mod batch;
mod bound;
mod budget;
mod cache;
mod call;
mod claim;
mod connect;
mod context;
mod earlier;
mod embeddings;
mod hints;
mod live;
mod live_call;
mod lookup;
mod options;
mod order;
mod paid_call;
mod prefixes;
mod progress;
mod send;
mod source;
mod stages;

pub use batch::Batcher;
pub use batch::cancel::{Cancelled, cancel_batches};
pub use batch::submit::Submitted;
pub use budget::{Budget, Refusal};
pub use cache::open::{NoCache, connect_shared, open_cache, wait_for_folder};
pub use cache::refill::{Rebuilt, journals_under};
pub use call::{Answer, CallError, ModelCall};
pub use connect::{Connection, Connections, connect, connect_shard};
pub use context::{Resources, RunContext};
pub use embeddings::{EmbeddingBill, EmbeddingModel};
pub use hints::{CacheOutlook, Hinter};
pub use live::connect::LiveConnections;
pub use live_call::{Keyed, LIVE_API, LiveCall, read_result};
pub use options::{CachePlace, Options};
pub use paid_call::{PaidCall, SendError};
pub use progress::{Counts, Forecast, Observer, Progress};
pub use source::{Pending, ReplySource};
pub use stages::{STAGES, next_stage};
