//! `reenact merge`

use std::path::PathBuf;

use reenact_runs::merge;

use super::block_on;
use super::run::{RunFormat, exit_of};
use crate::exit::Outcome;
use crate::output::say;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of every shard, in any order. They are only read, and nothing is sent
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    /// The run folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    format: RunFormat,
}

pub fn execute(args: &Args) -> Outcome {
    let run = block_on(merge(&args.shards, &args.out))??;
    args.format.print(&run)?;
    if !args.format.shows_next_step() {
        say(&format!("The tables are in {}", run.folder.display()));
    }
    Ok(exit_of(&run))
}
