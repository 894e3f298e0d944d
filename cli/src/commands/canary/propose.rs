//! `reenact canary propose`

use std::path::PathBuf;

use reenact_canary::{Proposal, ProposalRequest, propose};
use reenact_inspect::checked_summary;

use crate::exit::{Exit, Outcome};
use crate::output::{Format, say};

#[derive(clap::Args)]
pub struct Args {
    /// The folder of a run
    run: PathBuf,
    /// The variant to try [default: the only one, or the only one that is cleared]
    #[arg(long, value_name = "NAME")]
    arm: Option<String>,
    /// The model in production, if the variant replayed the events of several
    #[arg(long, value_name = "MODEL")]
    incumbent: Option<String>,
    /// The file to write, which must not exist
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    format: Format,
}

pub fn execute(args: &Args) -> Outcome {
    let request = ProposalRequest {
        run: &args.run,
        arm: args.arm.as_deref(),
        incumbent: args.incumbent.as_deref(),
        output: &args.output,
    };
    let proposal = propose(&request, &checked_summary(&args.run)?)?;
    for warning in &proposal.warnings {
        say(&format!("warning: {warning}"));
    }
    args.format.print(&proposal, |_| describe(&proposal))?;
    Ok(Exit::Done)
}

fn describe(proposal: &Proposal) -> String {
    let Proposal {
        file,
        arm,
        verdict,
        incumbent,
        candidate,
        ..
    } = proposal;
    let prompt = match proposal.changes_system {
        true => ", with the variant's change of system prompt",
        false => "",
    };
    let mut lines = vec![
        format!("Wrote {file}, for {arm}, whose verdict is `{verdict}`."),
        match proposal.split.or(proposal.shadow) {
            Some(_) => format!("It tries {candidate} in place of {incumbent}{prompt}."),
            None => {
                format!("It only records {incumbent}, until you turn on its [split] or [shadow].")
            }
        },
    ];
    let shares = [
        (proposal.split, "serves", "conversations"),
        (proposal.shadow, "shadows", "turns"),
    ];
    lines.extend(shares.into_iter().filter_map(|(share, verb, unit)| {
        Some(format!(
            "The candidate {verb} {}% of {unit}.",
            share? * 100.0
        ))
    }));
    lines.push("Next: read the file, and give it to `reenact canary serve`.".into());
    lines.join("\n")
}
