//! A canary's shadow, on the engine of a run.
//!
//! `player` replays one live turn on the candidate, through a `relay` that pays for each call, and
//! `twin` writes the result as an event. `comparison` plans the pairs' scoring, `scoring` runs it,
//! `unpaired` explains the turns with no twin, and `difference` says what each pair may count for.

mod comparison;
mod difference;
mod player;
mod relay;
mod scoring;
mod twin;
mod unpaired;

pub use self::{
    comparison::PairFile,
    difference::Difference,
    player::{Ending, Player, Replayed},
    relay::{PaidReply, Setback, unconfirmed_usd},
    scoring::{Scores, margin, score},
    twin::NO_ANSWER,
};
