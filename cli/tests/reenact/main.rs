//! End-to-end tests: the real binary, in a temporary folder, against loopback providers.

mod harness;
mod replay;
