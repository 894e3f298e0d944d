//! End-to-end tests: the real binary, in a temporary folder, against loopback providers.

mod bad_input;
mod cache_commands;
mod caching;
mod checks;
mod examples;
mod failures;
mod folder;
mod harness;
mod instruments;
mod local_model;
mod money;
mod public_data;
mod replay;
mod resuming;
mod secrets;
mod variants;
