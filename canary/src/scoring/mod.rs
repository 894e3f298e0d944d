//! A canary's shadow, on the engine of a run.
//!
//! `player` replays one live turn on the candidate, through a `relay` that pays for each call, and
//! `twin` writes the result as an event. `comparison` plans the pairs' scoring, `scoring` runs it,
//! `unpaired` explains the turns with no twin, and `difference` says what each pair may count for.

pub(crate) mod comparison;
mod difference;
pub(crate) mod scoring;
mod unpaired;
