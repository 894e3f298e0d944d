//! `reenact calibrate`

use std::path::PathBuf;

use reenact_calibrate::{
    Calibration, Quote, Study, calibration_page, document, recorded, run_study,
};
use reenact_calls::{CachePlace, Options};
use reenact_runfolder::Output;

use super::{page_output, write_page};
use crate::commands::spending::spend;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::{Format, say};
use crate::progress::Display;

#[derive(clap::Args)]
pub struct Args {
    /// Pairs with recorded verdicts (JSON Lines), a study that names judges to ask (.toml), or a
    /// finished run's folder
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// A study's folder [default: results/NAME/TIMESTAMP]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The cache's folder, or a postgres:// URL, for a study [default: results/.cache]
    #[arg(long, value_name = "DIR|URL")]
    cache: Option<PathBuf>,
    /// Show a study's calls and cost, and send nothing
    #[arg(long, conflicts_with = "html")]
    plan: bool,
    /// Also write a self-contained page, with plots
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

pub fn execute(args: &Args) -> Outcome {
    let others = args.out.iter().chain(&args.cache).chain([&args.input]);
    let page = page_output(args.html.as_deref(), others)?;
    let extension = args.input.extension().unwrap_or_default();
    if extension.eq_ignore_ascii_case("toml") {
        return study(args, page);
    }
    if args.plan {
        return Err(Failure::bad_input(
            "only a study (.toml) makes calls, and recorded verdicts are measured for free; leave out --plan",
        ));
    }
    if args.out.is_some() {
        say("warning: only a study writes a folder, so --out does nothing here.");
    }
    report(&recorded(&args.input)?, args.format, page)?;
    Ok(Exit::Done)
}

fn study(args: &Args, page: Option<Output>) -> Outcome {
    let study = Study::load(&args.input)?;
    if args.plan {
        let quote = Quote::of(&study);
        args.format.print(&quote, |_| quote.text())?;
        return Ok(Exit::Done);
    }
    let display = Display::new();
    let options = Options {
        out: args.out.clone(),
        cache: args.cache.clone().map(CachePlace),
        observer: display.observer(),
        ..Options::default()
    };
    let outcome = spend(&display, options, async |options| {
        run_study(study, options).await
    })??;
    report(&outcome.calibration, args.format, page)?;
    let folder = outcome.folder.display();
    if let Some(reason) = outcome.stop_reason {
        say(&format!(
            "Stopped: {reason}.\nEvery reply so far is kept in {folder}, and the same command will resume from there."
        ));
        return Ok(Exit::Incomplete);
    }
    if (outcome.calibration.calls).is_some_and(|calls| calls.failed > 0) {
        say(
            "To retry only the calls that failed, run it again (into a new --out, if you named one).",
        );
    }
    say(&format!("The tables are in {folder}"));
    Ok(Exit::Done)
}

fn report(calibration: &Calibration, format: Format, page: Option<Output>) -> Result<(), Failure> {
    format.print_document(calibration, document)?;
    page.map_or(Ok(()), |page| {
        write_page(&page, &calibration_page(calibration))
    })
}
