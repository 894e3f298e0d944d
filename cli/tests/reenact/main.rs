//! End-to-end tests: the real binary, in a temporary folder, against loopback providers.
#![cfg(test)]

mod actions;
mod attribution;
mod bad_input;
mod cache_commands;
mod caching;
mod calibrate;
mod checks;
mod closing_calls;
mod constraints;
mod examples;
mod failures;
mod folder;
mod harness;
mod importing;
mod instruments;
mod judges;
mod labels;
mod live;
mod local_model;
mod locale;
mod manual;
mod money;
mod observing;
mod position;
mod power;
mod public_data;
mod replay;
mod resuming;
mod scorers;
mod secrets;
mod sweeps;
mod traps;
mod variants;
