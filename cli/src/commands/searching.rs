//! What `reenact bisect` and `reenact repair` have in common.

use std::path::PathBuf;

use reenact_calls::{CachePlace, Options};
use reenact_plan::Experiment;
use reenact_search::{Outline, Request, Search};

use super::spending::spend;
use crate::exit::{Exit, Outcome};
use crate::output::{Format, say};
use crate::progress::Display;

#[derive(clap::Args)]
pub struct SearchArgs {
    /// The experiment file (TOML)
    file: PathBuf,
    /// Show the stages, their calls and their cost, and send nothing
    #[arg(long)]
    plan: bool,
    /// The search's folder, which holds a run folder for each stage [default: results/NAME-COMMAND/TIMESTAMP]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The cache's folder, or a postgres:// URL [default: results/.cache]
    #[arg(long, value_name = "DIR|URL")]
    cache: Option<PathBuf>,
    /// Go on even if a check fails in a stage's pilot
    #[arg(long)]
    keep_going: bool,
    #[command(flatten)]
    format: Format,
}

pub fn search(args: SearchArgs, request: Request) -> Outcome {
    let search = Search::new(&Experiment::load(&args.file)?, request)?;
    if args.plan {
        args.format
            .print_document(&search.outline(), Outline::document)?;
        return Ok(Exit::Done);
    }
    let display = Display::new();
    let options = Options {
        out: args.out,
        cache: args.cache.map(CachePlace),
        keep_going: args.keep_going,
        observer: display.observer(),
        ..Options::default()
    };
    let report = spend(&display, options, async |options| search.run(options).await)??;
    args.format.print(&report, |width| report.text(width))?;
    let folder = report.folder.display();
    if let Some(reason) = &report.stopped {
        say(&format!(
            "Stopped: {reason}.\nEvery reply so far is kept in {folder}, and the same command will resume from there."
        ));
        return Ok(Exit::Incomplete);
    }
    say(&format!("The search is in {folder}"));
    Ok(match report.outcome.failed_checks.is_empty() {
        true => Exit::Done,
        false => Exit::CheckFailed,
    })
}
