//! `reenact show`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use reenact_document::harmless_json;
use reenact_inspect::show::{TrialChoice, show};

use crate::exit::{Exit, Outcome};
use crate::output::{self, Format};

#[derive(clap::Args)]
pub struct Args {
    /// The folder of a run or a comparison
    run: PathBuf,
    /// The event's id
    event: String,
    /// The arm [default: the one that lost most against the control]
    #[arg(long, value_name = "NAME")]
    arm: Option<String>,
    /// The repeat, counted from 0 [default: the one that lost most]
    #[arg(long, value_name = "N")]
    repeat: Option<u32>,
    /// Print long texts in full
    #[arg(long)]
    full: bool,
    /// Print only the bytes of each request's body, one a line
    #[arg(long, conflicts_with_all = ["full", "json"])]
    raw: bool,
    #[command(flatten)]
    format: Format,
}

pub fn execute(args: Args) -> Outcome {
    let wanted = TrialChoice {
        event: &args.event,
        arm: args.arm.as_deref(),
        repeat: args.repeat,
    };
    let trial = show(&args.run, wanted)?;
    if args.raw {
        for body in trial.bodies()? {
            match io::stdout().is_terminal() {
                true => output::print(&harmless_json(body))?,
                false => output::print(body)?,
            }
        }
        return Ok(Exit::Done);
    }

    args.format
        .print(&trial, |width| trial.text(width, !args.full))?;
    Ok(Exit::Done)
}
