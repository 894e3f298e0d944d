//! `reenact run`

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use reenact_analysis::Ending;
use reenact_calls::{CachePlace, Observer, Options, Progress};
use reenact_document::document_terminal;
use reenact_plan::{Error, Experiment, Fresh, Plan, Shard};
use reenact_report::short_report;
use reenact_runfolder::{Run, Status};
use reenact_runs::run;

use crate::commands::spending::spend;
use crate::exit::{Exit, Outcome};
use crate::output::{self, Format};
use crate::progress::Display;

#[derive(clap::Args)]
pub struct Args {
    /// Experiment files (TOML). Several share the cache and the rate limits
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The run folder (DIR/NAME for several files) [default: results/NAME/TIMESTAMP]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The cache's folder, or a postgres:// URL [default: results/.cache]
    #[arg(long, value_name = "DIR|URL")]
    cache: Option<PathBuf>,
    /// Run the variants even if a check fails in the pilot
    #[arg(long)]
    keep_going: bool,
    /// Pay for every answer and verdict again, keeping only extracted facts. Runs that give the same NAME share their answers
    #[arg(long, value_name = "NAME", require_equals = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    fresh: Option<Option<String>>,
    /// Run share I of N of the events, counted from 0, on that share of the limits and the budget. `reenact merge` joins the shards
    #[arg(
        long,
        value_name = "I/N",
        requires = "out",
        conflicts_with = "stop_early"
    )]
    shard: Option<Shard>,
    /// Send calls through the providers' batch services: half the price, and up to a day for each round
    #[arg(long)]
    batch: bool,
    /// Submit the batches, save their ids and exit with 3. The same command collects them later
    #[arg(long, requires = "batch")]
    detach: bool,
    #[command(flatten)]
    stopping: Stopping,
    #[command(flatten)]
    format: RunFormat,
}

/// The flags that override an experiment's `stop_early`.
#[derive(Clone, Copy, clap::Args)]
pub(super) struct Stopping {
    /// Stop each variant once its verdict is settled, and the control after the last
    #[arg(long)]
    stop_early: bool,
    /// Run the whole sample, even if the file sets `stop_early`
    #[arg(long, conflicts_with = "stop_early")]
    no_stop_early: bool,
}

impl Stopping {
    pub(super) fn load(self, file: &Path) -> Result<Experiment, Error> {
        let mut experiment = Experiment::load(file)?;
        let setting = &mut experiment.settings.stop_early;
        *setting = (*setting || self.stop_early) && !self.no_stop_early;
        Ok(experiment)
    }
}

/// How a command that makes a run prints it.
#[derive(Clone, Copy, clap::Args)]
pub(super) struct RunFormat {
    /// Print every table, and not the short report
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    format: Format,
}

impl RunFormat {
    pub(super) fn print(self, run: &Run) -> io::Result<()> {
        self.format.print(&run.summary, |width| match self.full {
            true => run.tables(width),
            false => {
                let folder = run.folder.display().to_string();
                document_terminal(&short_report(&run.summary, &folder), width)
            }
        })
    }

    /// Whether the user has just seen the short report, which names the folder and the next step.
    pub(super) fn shows_next_step(self) -> bool {
        !self.full && !self.format.is_json() && output::width().is_some()
    }
}

pub fn execute(args: Args) -> Outcome {
    let mut plans = Vec::new();
    for file in &args.files {
        let mut experiment = args.stopping.load(file)?;
        if args.shard.is_some() && std::mem::take(&mut experiment.settings.stop_early) {
            output::say(
                "A shard sees only part of the events, so it runs in full despite `stop_early`.",
            );
        }
        plans.push(Plan::new(&experiment)?);
    }
    let options = Options {
        out: args.out,
        cache: args.cache.map(CachePlace),
        keep_going: args.keep_going,
        fresh: match args.fresh {
            None => Fresh::No,
            Some(None) => Fresh::New,
            Some(Some(name)) => Fresh::Named(name),
        },
        shard: args.shard,
        batch: args.batch,
        detach: args.detach,
        ..Options::default()
    };
    run_and_print(&plans, options, args.format)
}

/// Runs the plans with progress and signals, prints each run as it ends, and gives the exit code.
pub(super) fn run_and_print(plans: &[Plan], mut options: Options, format: RunFormat) -> Outcome {
    let (display, print_error) = (Display::new(), Arc::new(OnceLock::new()));
    let (listener, first_error) = (display.clone(), print_error.clone());
    options.observer = Observer::new(move |progress| {
        listener.show(&progress);
        if let Progress::Ended(run) = progress
            && let Err(error) = report(run, format, &listener)
        {
            first_error.get_or_init(|| error.to_string());
        }
    });
    let plans = Vec::from_iter(plans);
    let runs = spend(&display, options, async |options| {
        run(&plans, options).await
    })??;
    if let Some(error) = print_error.get() {
        return Err(io::Error::other(format!(
            "cannot print the tables: {error}; they are in the run folder"
        ))
        .into());
    }
    Ok(Exit::of_all(runs.iter().map(exit_of)))
}

pub(super) fn exit_of(run: &Run) -> Exit {
    match run.status {
        Status::Done => Exit::Done,
        Status::Incomplete(_) => Exit::Incomplete,
        Status::GateFailed => Exit::GateFailed,
        _ => Exit::CheckFailed,
    }
}

fn report(run: &Run, format: RunFormat, display: &Display) -> io::Result<()> {
    format.print(run)?;
    let folder = run.folder.display();
    if run.summary.calls.failed > 0 && !matches!(run.status, Status::Incomplete(_)) {
        let fresh = run
            .fresh
            .as_ref()
            .map_or_else(String::new, |name| format!(" with --fresh={name}"));
        let out = if run.summary.ending != Ending::Pilot {
            " (into a new --out, if you named one)"
        } else {
            ""
        };
        display.say(&format!(
            "To retry only the calls that failed, run it again{fresh}{out}."
        ));
    }
    if format.shows_next_step() && !matches!(run.status, Status::Incomplete(_)) {
        return Ok(());
    }
    display.say(&match &run.status {
        Status::Incomplete(reason) => format!("Stopped: {reason}.\nEvery reply so far is kept in {folder}, and the same command will resume from there."),
        Status::CheckFailed if !run.summary.complete => {
            format!("Stopped at the pilot, since a check failed; --keep-going goes on anyway. See {folder}")
        }
        Status::GateFailed => format!("A gate holds the release. The tables are in {folder}"),
        _ if run.summary.ending == Ending::Shard => format!("The shard is finished, in {folder}"),
        _ => format!("The tables are in {folder}"),
    });
    Ok(())
}
