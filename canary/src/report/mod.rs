//! Reads a canary's folder back, and decides.

pub(crate) mod input;
