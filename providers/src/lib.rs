//! The transport: limits, retries, failure sorting, secrets and prices.
//!
//! - An [`Endpoint`] says where a provider is and holds its [`KeySource`]: a fixed [`Key`], or a
//!   [`KeyCommand`] that prints one as each expires.
//! - A [`Gate`] applies one provider's [`Limits`] to everything that calls it.
//! - A [`Client`] sends a [`Call`] through the gate, retries within its [`RetryPolicy`], and gives
//!   back an [`Answered`] or a [`Failure`], whose [`Cause`] says whether the run can go on.
//! - A [`Halt`] stops the calls that are not yet paid for.
//! - [`batch`] sends many calls at once through a provider's batch API.
//! - An [`Embedder`] turns texts into vectors.
//! - [`live`] sends a replayed model's tool calls to a real service, by HTTP or MCP.
//! - A [`Price`] turns usage into money, and [`known_model`] has the published ones.
//!
//! Only `apis` names particular APIs.
//!
//! Internal to Reenact: this API may change in any release.

mod apis;
pub mod batch;
mod call;
mod classify;
mod client;
mod connect;
mod embeddings;
mod endpoint;
mod failure;
mod gate;
mod halt;
mod http;
mod keys;
pub mod live;
mod models;
mod outage;
mod price;
mod rate;
mod refused_setting;
mod retry;
mod scrub;
mod setup_error;

pub use apis::{default_api, takes_batches};
pub use call::Call;
pub use client::{Answered, Client};
pub use connect::{client_builder, is_local, root_cause};
pub use embeddings::{Embedded, Embedder, embedding_price};
pub use endpoint::{Endpoint, check_base_url};
pub use failure::{Cause, Detail, Failure, Scope};
pub use gate::{Gate, Limits, Slot};
pub use halt::Halt;
pub use keys::{Auth, AwsKey, Credential, Key, KeyCommand, KeySource};
pub use models::{KnownModel, PRICES_DATE, base_name, is_regional, known_model};
pub use outage::Outage;
pub use price::{Factors, LongContext, Price};
pub use retry::RetryPolicy;
pub use setup_error::SetupError;
