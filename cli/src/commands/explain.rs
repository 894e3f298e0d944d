//! `reenact explain`

use std::path::PathBuf;

use reenact_inspect::checked_summary;
use reenact_inspect::explain::{Detail, Losses};

use crate::exit::{Exit, Outcome};
use crate::output::Format;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of a run or a comparison
    run: PathBuf,
    /// Explain only this variant [default: all, with the answers of the worst]
    #[arg(long, value_name = "NAME")]
    arm: Option<String>,
    /// How many of the worst answers to quote
    #[arg(long, value_name = "N", default_value_t = 3)]
    top: usize,
    /// Print long texts and lists in full
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    format: Format,
}

pub fn execute(args: &Args) -> Outcome {
    let summary = checked_summary(&args.run)?;
    let losses = Losses::read(&args.run, &summary, args.arm.as_deref())?;
    let explanation = losses.explain(None);
    let detail = Detail {
        answers: args.top,
        full: args.full,
    };
    args.format
        .print(&explanation, |width| explanation.text(width, detail))?;
    Ok(Exit::Done)
}
