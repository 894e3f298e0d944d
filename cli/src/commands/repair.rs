//! `reenact repair`

use reenact_search::Request;

use super::searching::{SearchArgs, search};
use crate::exit::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// The variant to mend
    #[arg(long, value_name = "NAME")]
    variant: String,
    /// The model that writes the instructions. It is sent a few logged questions and their answers
    #[arg(long, value_name = "MODEL")]
    writer: String,
    /// The most instructions to try
    #[arg(long, value_name = "N", default_value_t = 6, value_parser = clap::value_parser!(u8).range(1..=20))]
    candidates: u8,
    /// The most broken answers to show the writer
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=50))]
    examples: u8,
    #[command(flatten)]
    search: SearchArgs,
}

pub fn execute(args: Args) -> Outcome {
    let request = Request::Repair {
        variant: args.variant,
        writer: args.writer,
        candidates: args.candidates.into(),
        examples: args.examples.into(),
    };
    search(args.search, request)
}
