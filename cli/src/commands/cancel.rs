//! `reenact cancel`

use std::path::{Path, PathBuf};

use reenact_calls::{CachePlace, Cancelled, Options, cancel_batches};
use reenact_document::counted;
use reenact_plan::{Experiment, Plan};
use reenact_runfolder::{BatchFiles, RESULTS, newest_first, read_plan};
use serde::Serialize;

use crate::commands::spending::spend;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::{Format, say};
use crate::progress::Display;

const FORMAT: u32 = 1;

#[derive(clap::Args)]
pub struct Args {
    /// The experiment file (TOML) whose run submitted the batches
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// The run's folder [default: every folder under results/NAME that has open batches]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The cache's folder, or a postgres:// URL [default: results/.cache]
    #[arg(long, value_name = "DIR|URL")]
    cache: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Report {
    format: u32,
    runs: Vec<Cancelled>,
}

pub fn execute(args: &Args) -> Outcome {
    let plan = Plan::new(&Experiment::load(&args.file)?)?;
    let parent = Path::new(RESULTS).join(plan.name());
    let folders = match &args.out {
        Some(out) => vec![named_folder(out, &plan)?],
        None => newest_first(&parent).filter(|path| path.is_dir()).collect(),
    };
    let mut runs = Vec::new();
    for folder in folders {
        if BatchFiles::of(&folder).read()?.0.is_empty() {
            continue;
        }
        let display = Display::new();
        let options = Options {
            out: Some(folder.clone()),
            cache: args.cache.clone().map(CachePlace),
            observer: display.observer(),
            ..Options::default()
        };
        let interrupt = options.interrupt.clone();
        runs.push(spend(&display, options, async |options| {
            cancel_batches(plan.call_needs(), &folder, options).await
        })??);
        if interrupt.is_raised() {
            break;
        }
    }
    let report = Report {
        format: FORMAT,
        runs,
    };
    args.format
        .print(&report, |_| match (&report.runs[..], &args.out) {
            ([], Some(out)) => format!("No batch is open in {}.", out.display()),
            ([], None) => format!(
                "No batch is open under {}. If the run had --out, give the same here.",
                parent.display()
            ),
            (runs, _) => Vec::from_iter(runs.iter().map(describe)).join("\n"),
        })?;
    let mut exit = Exit::Done;
    for reason in report.runs.iter().filter_map(|run| run.stopped.as_ref()) {
        say(&format!(
            "Stopped: {reason}.\nThe same command will go on from there."
        ));
        exit = Exit::Incomplete;
    }
    Ok(exit)
}

/// Another experiment's models could have other prices and keys, so its folder is refused.
fn named_folder(out: &Path, plan: &Plan) -> Result<PathBuf, Failure> {
    let (place, name) = (out.display(), plan.name());
    match read_plan(out)? {
        Some(record) if record.study.name == name => Ok(out.to_owned()),
        _ => Err(Failure::bad_input(format!(
            "{place} holds no run of `{name}`; give --out the folder of the run that submitted the batches"
        ))),
    }
}

fn describe(run: &Cancelled) -> String {
    let spent = (run.spent_usd).map_or_else(
        || "an unknown amount".to_owned(),
        |usd| format!("${usd:.4}"),
    );
    let next = match run.stopped {
        Some(_) => "Some batches are still open.",
        None => "No batch is open now, and the run's own command would buy only the rest.",
    };
    format!(
        "{}: kept the replies to {} of {} in open batches. The run has spent {spent}. {next}",
        run.folder.display(),
        run.answered,
        counted(run.calls as u64, "call"),
    )
}
