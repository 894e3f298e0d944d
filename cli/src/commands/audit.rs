//! `reenact audit`

use std::path::PathBuf;

use reenact_inspect::audit::{Audit, audit};
use reenact_search::{SearchAudit, audit_search, is_search};

use super::block_on;
use crate::exit::{Exit, Outcome};
use crate::output::Format;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of a run or a search. Nothing in it is changed, and nothing is sent or started
    run: PathBuf,
    /// Fail unless the run has this digest, which an earlier audit printed
    #[arg(long, value_name = "HASH")]
    digest: Option<String>,
    #[command(flatten)]
    format: Format,
}

pub fn execute(args: Args) -> Outcome {
    let digest = args.digest.as_deref();
    let (passed, complete) = if is_search(&args.run) {
        let audit = block_on(audit_search(&args.run, digest))??;
        args.format.print_document(&audit, SearchAudit::document)?;
        (audit.passed, audit.complete)
    } else {
        let audit = block_on(audit(&args.run, digest))??;
        args.format.print_document(&audit, Audit::document)?;
        (audit.passed, audit.complete)
    };
    Ok(match (passed, complete) {
        (true, true) => Exit::Done,
        (true, false) => Exit::Incomplete,
        (false, _) => Exit::CheckFailed,
    })
}
