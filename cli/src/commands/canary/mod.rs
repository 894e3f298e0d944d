//! `reenact canary`

mod propose;
mod report;
mod serve;

use crate::exit::Outcome;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write a canary's file for a variant that a run has tested
    Propose(propose::Args),
    /// Proxy an application's calls, recording them and trying a candidate model on a share
    Serve(serve::Args),
    /// Compare users' flags, and say whether to roll back, promote or keep going
    Report(report::Args),
}

pub fn execute(args: Args) -> Outcome {
    match args.command {
        Command::Propose(args) => propose::execute(&args),
        Command::Serve(args) => serve::execute(args),
        Command::Report(args) => report::execute(args),
    }
}
