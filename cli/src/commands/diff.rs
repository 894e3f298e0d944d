//! `reenact diff`

use std::path::PathBuf;

use reenact_inspect::diff::{diff, document};

use crate::exit::{Exit, Outcome};
use crate::output::Format;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of the earlier run or comparison
    first: PathBuf,
    /// The folder of the later one
    second: PathBuf,
    #[command(flatten)]
    format: Format,
}

pub fn execute(args: Args) -> Outcome {
    let diff = diff(&args.first, &args.second)?;
    args.format.print_document(&diff, document)?;
    Ok(Exit::Done)
}
