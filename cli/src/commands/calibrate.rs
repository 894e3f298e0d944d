//! `reenact calibrate`

use std::{io, path::PathBuf, sync::Arc};

use reenact_analysis::{
    calibrate::{Calibration, document},
    html::calibration_page,
    render::document_terminal,
};
use reenact_orchestrator::{
    Interrupt, Progress, RunOptions,
    internal::{
        calibrate::{Study, conduct, recorded},
        output::{Kind, Output},
    },
};

use super::{block_on, run::stop_on_signal, write_page};
use crate::{
    Outcome,
    exit::{Exit, Failure},
    output::{Format, say},
    progress::Display,
    signals::Signals,
};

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
    /// Also write a self-contained page, with plots
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

pub fn execute(args: &Args) -> Outcome {
    let others = args.out.iter().chain(&args.cache).chain([&args.input]);
    let page = (args.html.as_ref()).map(|path| Output::new(path, Kind::PAGE, others));
    let page = page.transpose()?;
    let extension = args.input.extension().unwrap_or_default();
    if extension.eq_ignore_ascii_case("toml") {
        return study(args, page);
    }
    if args.out.is_some() {
        say("warning: only a study writes a folder, so --out does nothing here.");
    }
    report(&recorded(&args.input)?, args.format, page)?;
    Ok(Exit::Done)
}

fn study(args: &Args, page: Option<Output>) -> Outcome {
    let study = Study::load(&args.input)?;
    let (display, interrupt) = (Arc::new(Display::new()), Interrupt::default());
    let (listener, asker) = (display.clone(), display.clone());
    let mut options = RunOptions::default()
        .interrupt(interrupt.clone())
        .approve(move |forecast| asker.approves(forecast))
        .on_progress(move |progress: Progress| listener.show(&progress));
    if let Some(folder) = &args.out {
        options = options.out(folder);
    }
    if let Some(folder) = &args.cache {
        options = options.cache(folder);
    }
    let conducted = block_on(async {
        let signals = Signals::listen()?;
        tokio::spawn(stop_on_signal(signals, interrupt, display.clone()));
        io::Result::Ok(conduct(study, &options).await)
    })??;
    display.clear();
    let conducted = conducted?;
    report(&conducted.calibration, args.format, page)?;
    let folder = conducted.folder.display();
    if let Some(reason) = conducted.stop_reason {
        say(&format!(
            "Stopped: {reason}.\nEvery reply so far is kept in {folder}, and the same command will resume from there."
        ));
        return Ok(Exit::Incomplete);
    }
    if (conducted.calibration.calls).is_some_and(|calls| calls.failed > 0) {
        say(
            "To retry only the calls that failed, run it again (into a new --out, if you named one).",
        );
    }
    say(&format!("The tables are in {folder}"));
    Ok(Exit::Done)
}

fn report(calibration: &Calibration, format: Format, page: Option<Output>) -> Result<(), Failure> {
    format.print(calibration, |width| {
        document_terminal(&document(calibration), width)
    })?;
    page.map_or(Ok(()), |page| {
        write_page(&page, &calibration_page(calibration))
    })
}
