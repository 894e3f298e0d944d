//! `reenact plan`

use std::path::PathBuf;

use reenact_orchestrator::Experiment;

use crate::{Outcome, exit::Exit, output::Format};

#[derive(clap::Args)]
pub struct Args {
    /// Experiment files (TOML)
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    format: Format,
}

pub fn execute(args: &Args) -> Outcome {
    for file in &args.files {
        let outline = Experiment::load(file)?.plan()?.outline()?;
        args.format.print(&outline, |width| outline.tables(width))?;
    }
    Ok(Exit::Done)
}
