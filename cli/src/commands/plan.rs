//! `reenact plan`

use std::path::PathBuf;

use reenact_orchestrator::{Checked, Experiment, Outline, Progress, RunOptions};
use serde::Serialize;

use super::block_on;
use crate::{Outcome, exit::Exit, output::Format, progress::Display};

#[derive(clap::Args)]
pub struct Args {
    /// Experiment files (TOML)
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also make one small real call for each model and role, for a few cents, to prove the key, the model's name, the settings, tool calls and structured output
    #[arg(long)]
    check: bool,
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
    let display = Display::new();
    let options =
        RunOptions::default().on_progress(move |progress: Progress| display.show(&progress));
    let mut exit = Exit::Done;
    for file in &args.files {
        let plan = Experiment::load(file)?.plan()?;
        let outline = plan.outline()?;
        let check = match args.check {
            true => Some(block_on(plan.check(&options))??),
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
