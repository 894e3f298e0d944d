//! `reenact diff`

use std::path::PathBuf;

use reenact_document::document_terminal;
use reenact_inspect::diff::{diff, document};

use crate::Outcome;
use crate::exit::Exit;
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
    let text = |width| document_terminal(&document(&diff), width);
    args.format.print(&diff, text)?;
    Ok(Exit::Done)
}
