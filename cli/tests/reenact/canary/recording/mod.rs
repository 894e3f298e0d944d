//! What the proxy writes of the calls that pass through it.
#![cfg(unix)]

mod apart;
mod app;
mod chains;
mod failures;
mod joining;
mod local_model;
mod public_data;
mod python_peers;
mod replaying;
mod sdks;
mod shapes;
