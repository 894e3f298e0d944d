//! `reenact plan`

use std::path::PathBuf;

use reenact_calls::Options;
use reenact_plan::{Outline, Plan};
use reenact_runs::Checked;
use serde::Serialize;

use super::block_on;
use crate::commands::run::Stopping;
use crate::exit::{Exit, Outcome};
use crate::output::Format;
use crate::progress::Display;

#[derive(clap::Args)]
pub struct Args {
    /// Experiment files (TOML)
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also make one small real call for each model and role, for a few cents, to prove the key, the model's name, the settings, tool calls and structured output
    #[arg(long)]
    check: bool,
    /// Quote the price of `run --batch`
    #[arg(long)]
    batch: bool,
    #[command(flatten)]
    stopping: Stopping,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    outline: Outline,
    #[serde(skip_serializing_if = "Option::is_none")]
    check: Option<Checked>,
}

pub fn execute(args: &Args) -> Outcome {
    let options = Options {
        observer: Display::new().observer(),
        ..Options::default()
    };
    let mut exit = Exit::Done;
    for file in &args.files {
        let plan = Plan::new(&args.stopping.load(file)?)?;
        let outline = match args.batch {
            true => plan.batched_outline()?,
            false => plan.outline()?,
        };
        let check = match args.check {
            true => Some(block_on(reenact_runs::check(&plan, &options))??),
            false => None,
        };
        if check.as_ref().is_some_and(|check| !check.passed) {
            exit = Exit::CheckFailed;
        }
        let report = Report { outline, check };
        args.format.print(&report, |width| match &report.check {
            Some(check) => format!("{}\n{}", report.outline.tables(width), check.tables(width)),
            None => {
                report.outline.tables(width)
                    + "\nNothing was sent. `--check` tries each model with one small call."
            }
        })?;
    }
    Ok(exit)
}
