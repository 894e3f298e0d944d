//! The `reenact` command, which parses flags, calls the other crates and prints.
//!
//! Each subcommand is a module of `commands`. `output` and `progress` write to the terminal,
//! `signals` catches Ctrl-C, `help` lists the commands by task, and `exit` has the exit codes.

mod commands;
mod exit;
mod help;
mod output;
mod progress;
mod signals;
mod tables;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::commands::{
    audit, bisect, cache, calibrate, canary, cancel, compare, completions, diff, explain, export,
    import, init, label, merge, observe, plan, power, repair, report, run, schema, show,
};
use crate::exit::{Failure, Outcome};

// The system's allocator takes a sixth of a run's CPU time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Find out whether, where and why an LLM deployment got worse.
#[derive(Parser)]
#[command(name = "reenact", version)]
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
    /// See what changed in a log, and propose an experiment
    Observe(observe::Args),
    /// Check an experiment and show its cost, before you pay
    Plan(plan::Args),
    /// Replay logged events with a change, and give a verdict
    Run(run::Args),
    /// Cancel a run's open batches, and keep what they have answered
    Cancel(cancel::Args),
    /// Join the shards of a run into one run folder
    Merge(merge::Args),
    /// Give a verdict on two logs of the same questions, with no replay
    Compare(compare::Args),
    /// Print a run's report again, or write it as a page or tables
    Report(report::Args),
    /// List the answers that broke, and the groups that did worse
    Explain(explain::Args),
    /// Find which edits to a system prompt did the harm
    Bisect(bisect::Args),
    /// Find an instruction that mends a worse variant, and test it
    Repair(repair::Args),
    /// Write a row for each trial, as CSV, Parquet or JSON Lines
    Export(export::Args),
    /// Print one trial as it was sent, beside the control's
    Show(show::Args),
    /// Say what changed between two runs
    Diff(diff::Args),
    /// Verify that a run's results follow from its stored replies
    Audit(audit::Args),
    /// Say how many events it takes to see an effect
    Power(power::Args),
    /// Write pairs of answers for people to mark, or read their marks
    Label(label::Args),
    /// Measure judges on pairs of answers, and say which to use
    Calibrate(calibrate::Args),
    /// Test a new model on live traffic, through a proxy
    Canary(canary::Args),
    /// Count, prune or refill the cache, or explain its misses
    Cache(cache::Args),
    /// Print the JSON Schema of a kind of file
    Schema(schema::Args),
    /// Print completions for a shell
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
    let matches = help::with_tasks_and_examples(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match cli.command {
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
