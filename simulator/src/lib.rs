//! A small simulated deployment, served on loopback over the real wire formats.
//!
//! - [`Simulator`] is the server, and [`Settings`] its seed, bias, faults and latency.
//!   [`BatchSettings`] are how its batches go wrong.
//! - [`respond`] is the [`MODELS`] themselves, as a pure function. They act only on what they are
//!   sent, and know nothing of experiments.
//! - [`data_files`] and [`example_files`] run those models in a simulated application, to make
//!   the logs that the examples replay.
//!
//! Internal to Reenact: this API may change in any release.

mod batch;
mod dice;
mod failure;
mod model;
mod sample;
mod server;
mod settings;

pub use model::{MODELS, Rejection, loss_rate, respond};
pub use sample::{data_files, example_files};
pub use server::Simulator;
pub use settings::{BatchSettings, Settings};
