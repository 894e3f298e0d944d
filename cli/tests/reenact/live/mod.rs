//! Live tools: the `price` tool of the harness's events, answered by a service instead of the tape.

mod failures;
mod planning;
mod python_peers;
mod results;
pub mod service;

const KEY: &str = "made-up-live-key-0123456789";
