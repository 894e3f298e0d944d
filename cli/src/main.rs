//! The `reenact` command, which parses flags, calls the other crates and prints.
//!
//! Each subcommand is a module of `commands`. `output` and `progress` write to the terminal,
//! `signals` catches Ctrl-C, and `exit` has the exit codes.

mod commands;
mod exit;
mod output;
mod progress;
mod signals;
mod tables;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{
    audit, bisect, cache, calibrate, canary, cancel, compare, completions, diff, explain, export,
    import, init, label, merge, observe, plan, power, repair, report, run, schema, show,
};
use crate::exit::{Failure, HELP, Outcome};

// The system's allocator takes a sixth of a run's CPU time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Find out why an LLM deployment got worse, by replaying its logs with one thing changed at a time.
#[derive(Parser)]
#[command(name = "reenact", version, after_help = HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write a runnable example into an empty folder
    Init(init::Args),
    /// Turn traces and other logs into events
    Import(import::Args),
    /// Compare flag rates in a log, see what else moved, and propose an experiment
    Observe(observe::Args),
    /// Check an experiment, and show its arms, calls and cost without sending anything
    Plan(plan::Args),
    /// Replay experiments, score them, and print their tables
    Run(run::Args),
    /// Cancel a run's open batches, and keep what they have already answered
    Cancel(cancel::Args),
    /// Join the shards of a run into one run folder, and print its tables
    Merge(merge::Args),
    /// Score two pipelines' logged events side by side, with no replay
    Compare(compare::Args),
    /// Rebuild the tables of runs with no network, as text, Markdown, LaTeX, JUnit or a page
    Report(report::Args),
    /// List the answers that broke, and find the groups of events that did worse
    Explain(explain::Args),
    /// Find which edits to a system prompt did the harm, and confirm them on fresh draws
    Bisect(bisect::Args),
    /// Have a model write instructions that mend a worse variant, and test the best on unseen events
    Repair(repair::Args),
    /// Write a flat row for each trial of some runs, as CSV, Parquet or JSON Lines
    Export(export::Args),
    /// Print a trial as it was sent, and how it differs from the control's
    Show(show::Args),
    /// Say what changed between two runs, and which events moved most
    Diff(diff::Args),
    /// Verify that a run's scores and tables follow from its stored replies
    Audit(audit::Args),
    /// Say how many events it takes to tell two rates apart, or to detect an effect in a replay
    Power(power::Args),
    /// Write a blind sheet of a run's pairs for people to mark, or read one back
    Label(label::Args),
    /// Measure judges on pairs of answers, and say which to use
    Calibrate(calibrate::Args),
    /// Test a new model on live traffic, through a proxy
    Canary(canary::Args),
    /// Count, prune or refill the cache of replies, or explain its misses
    Cache(cache::Args),
    /// Print the JSON Schema of events, experiments, canaries or summaries
    Schema(schema::Args),
    /// Print a shell's completions for this command
    Completions(completions::Args),
}

fn main() -> ExitCode {
    let exit = execute().unwrap_or_else(|Failure { exit, message }| {
        output::say(&format!("error: {message}"));
        exit
    });
    ExitCode::from(exit as u8)
}

fn execute() -> Outcome {
    cache::refuse_stray_url(std::env::args_os())?;
    match Cli::parse().command {
        Command::Init(args) => init::execute(&args),
        Command::Import(args) => import::execute(args),
        Command::Observe(args) => observe::execute(args),
        Command::Plan(args) => plan::execute(&args),
        Command::Run(args) => run::execute(args),
        Command::Cancel(args) => cancel::execute(&args),
        Command::Merge(args) => merge::execute(&args),
        Command::Power(args) => power::execute(&args),
        Command::Explain(args) => explain::execute(&args),
        Command::Bisect(args) => bisect::execute(args),
        Command::Repair(args) => repair::execute(args),
        Command::Export(args) => export::execute(&args),
        Command::Label(args) => label::execute(&args),
        Command::Calibrate(args) => calibrate::execute(&args),
        Command::Report(args) => report::execute(args),
        Command::Show(args) => show::execute(args),
        Command::Diff(args) => diff::execute(args),
        Command::Compare(args) => compare::execute(args),
        Command::Audit(args) => audit::execute(args),
        Command::Schema(args) => schema::execute(args),
        Command::Completions(args) => completions::execute(args, Cli::command()),
        Command::Canary(args) => canary::execute(args),
        Command::Cache(args) => cache::execute(args),
    }
}
