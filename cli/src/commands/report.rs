//! `reenact report`

use std::path::PathBuf;

use reenact_orchestrator::internal::{explore, rebuild};

#[derive(clap::Args)]
pub struct Args {
    run: PathBuf,
    #[arg(long)]
    html: Option<PathBuf>,
    #[arg(long, requires = "html")]
    with_text: bool,
}

pub fn execute(args: Args) -> crate::Outcome {
    let summary = rebuild::checked_summary(&args.run)?;
    if let Some(path) = args.html {
        let explorer = args
            .with_text
            .then(|| explore::explorer(&args.run, &summary))
            .transpose()?;
        std::fs::write(
            path,
            reenact_analysis::html::run_page(&summary, explorer.as_deref()),
        )?;
    }
    Ok(crate::exit::Exit::Done)
}
