//! A small simulated deployment, served on loopback over the real wire formats.
//!
//! - [`Simulator`] is the server, and [`Settings`] its seed, bias, faults and latency.
//!   [`BatchSettings`] are how its batches go wrong.
//! - [`respond`] is the [`MODELS`] themselves, as a pure function. They act only on what they are
//!   sent, and know nothing of experiments.
//! - [`sample`] runs those models in a simulated application, to make the logs that the examples
//!   replay, such as [`example_files`].
//!
//! Only `apis` names particular APIs. One that is not listed there is not served.
//!
//! Internal to Reenact: this API may change in any release.

mod apis;
mod batch;
mod deployment;
mod dice;
mod failure;
mod imitation;
mod model;
pub mod sample;
mod server;
mod settings;

pub use model::{MODELS, Rejection, loss_rate, respond};
pub use sample::example_files;
pub use server::Simulator;
pub use settings::{BatchSettings, Settings};
