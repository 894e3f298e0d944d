//! `reenact bisect`

use reenact_search::Request;

use super::searching::{SearchArgs, search};
use crate::exit::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// A variant that changes the system prompt
    #[arg(long, value_name = "NAME")]
    variant: String,
    /// The most replays in a round, the control's included. A second round is run only if some harm is unexplained
    #[arg(long, value_name = "N", default_value_t = 600, value_parser = clap::value_parser!(u16).range(100..=20_000))]
    replays: u16,
    #[command(flatten)]
    search: SearchArgs,
}

pub fn execute(args: Args) -> Outcome {
    let request = Request::Bisect {
        variant: args.variant,
        replays: args.replays.into(),
    };
    search(args.search, request)
}
