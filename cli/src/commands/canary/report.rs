//! `reenact canary report`

use std::path::PathBuf;

use reenact_calls::{Observer, Options, Progress};
use reenact_canary::{Canary, Export, Report, Verdict, canary_page, document, report};

use crate::commands::spending::spend;
use crate::commands::{block_on, page_output, write_page};
use crate::exit::{Exit, Failure, Outcome};
use crate::output::{Format, say};
use crate::progress::Display;

const EXITS: &str = "Exit codes:
  0  promote, or without --gate keep going
  1  a file cannot be written, or an unexpected error
  2  bad input
  3  the shadow's judging was cut short; the same command goes on from there
  4  a failed check withholds the decision
  5  roll back, which wins over 1, 3 and 4; with --gate, keep going too";

#[derive(clap::Args)]
#[command(after_help = EXITS)]
pub struct Args {
    /// The canary's file
    file: PathBuf,
    /// Also write the recorded events with their flags, for `observe` and `run`
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// Also write a self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Exit with 0 only on the promotion of a split that has not been stopped
    #[arg(long)]
    gate: bool,
    #[command(flatten)]
    format: Format,
}

pub fn execute(args: Args) -> Outcome {
    let canary = Canary::load(&args.file)?;
    let page = page_output(args.html.as_deref(), [&args.file])?;
    let others = args.html.iter().chain([&args.file]);
    let export = args.events.as_ref().map(|path| Export::new(path, others));
    let export = export.transpose()?;
    let display = Display::new();
    let listener = display.clone();
    let options = Options {
        observer: Observer::new(move |progress| {
            if concerns_spending(&progress) {
                listener.show(&progress);
            }
        }),
        ..Options::default()
    };
    let make_report = async |options: &Options| report(&canary, options, export.as_ref()).await;
    // Only the judging of a shadow makes paid calls, which must be saved before it stops.
    let report = match canary.shadow {
        Some(_) => spend(&display, options, make_report)??,
        None => block_on(make_report(&options))??,
    };
    let printed = args.format.print_document(&report, document);
    let saved = page.map_or(Ok(()), |page| write_page(&page, &canary_page(&report)));
    let saved = saved.map_err(|failure| Failure {
        exit: Exit::Unexpected,
        ..failure
    });
    for failure in [printed.map_err(Failure::from), saved] {
        match failure {
            Err(failure) if report.verdict == Verdict::RollBack => {
                say(&format!("warning: {}", failure.message));
            }
            other => other?,
        }
    }
    Ok(exit_of(&report, args.gate.then_some(&canary)))
}

/// A roll back wins over every other exit code, so that a job that acts on it never misses one.
fn exit_of(report: &Report, gated: Option<&Canary>) -> Exit {
    if report.verdict == Verdict::RollBack {
        Exit::GateFailed
    } else if (report.shadow.as_ref()).is_some_and(|shadow| shadow.cut_short) {
        Exit::Incomplete
    } else if report.is_withheld() {
        Exit::CheckFailed
    } else {
        gated.map_or(Exit::Done, |canary| gate(report, canary))
    }
}

fn gate(report: &Report, canary: &Canary) -> Exit {
    if report.verdict != Verdict::Promote {
        return Exit::GateFailed;
    }
    // Somebody stopped the split, perhaps for a reason that the flags do not show.
    if canary.split.is_none_or(|split| split.share == 0.0) {
        say("The gate fails, since the file has stopped the split; give it a `share` again.");
        return Exit::GateFailed;
    }
    Exit::Done
}

/// Only progress about spending is shown, so that a scheduled report that pays for nothing is
/// silent.
fn concerns_spending(progress: &Progress) -> bool {
    match progress {
        Progress::Calls(counts) => counts.sent > 0,
        Progress::Spending(_) | Progress::Notice(_) | Progress::WaitingForCache(_) => true,
        _ => false,
    }
}
