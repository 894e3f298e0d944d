//! What the canary borrows from the engine: its models, its replays and its instruments.

pub mod file;
pub mod shadow;
