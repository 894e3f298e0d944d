//! `reenact audit`

use std::path::PathBuf;

use reenact_inspect::audit::{Audit, audit};

use super::block_on;
use crate::exit::{Exit, Outcome};
use crate::output::Format;

#[derive(clap::Args)]
pub struct Args {
    /// A run's folder. Nothing in it is changed, and nothing is sent or started
    run: PathBuf,
    /// Fail unless the run has this digest, which an earlier audit printed
    #[arg(long, value_name = "HASH")]
    digest: Option<String>,
    #[command(flatten)]
    format: Format,
}

pub fn execute(args: Args) -> Outcome {
    let audit = block_on(audit(&args.run, args.digest.as_deref()))??;
    args.format.print_document(&audit, Audit::document)?;
    Ok(match (audit.passed, audit.complete) {
        (true, true) => Exit::Done,
        (true, false) => Exit::Incomplete,
        (false, _) => Exit::CheckFailed,
    })
}
