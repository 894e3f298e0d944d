//! A canary's shadow, on the engine of a run.
//!
//! `player` replays one live turn on the candidate, through a `relay` that pays for each call, and
//! `twin` writes the result as an event. `scoring` has the pairs compared, and `difference` says
//! what each pair may count for.

mod difference;
mod player;
mod relay;
mod scoring;
mod twin;

pub use self::{
    difference::Difference,
    player::{Ending, Player, Replayed},
    relay::{PaidReply, Setback},
    scoring::{PairFile, Scores, margin, score},
    twin::NO_ANSWER,
};
