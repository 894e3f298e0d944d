//! Tests of the search for groups, and of drift.
#![allow(clippy::unwrap_used, clippy::print_stdout)]

mod drift;
mod groups;
mod public_data;
