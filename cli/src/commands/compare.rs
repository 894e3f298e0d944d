//! `reenact compare`

use std::path::PathBuf;

use reenact_calls::{CachePlace, Options};
use reenact_judges::retrieval::ranking::Gain;
use reenact_plan::Request;

use super::run::{RunFormat, run_and_print};
use crate::exit::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// The events of the pipeline that you have, or its Inspect log or promptfoo results
    baseline: PathBuf,
    /// The events of the one that would replace it, under the same ids
    candidate: PathBuf,
    /// The run folder [default: results/NAME/TIMESTAMP]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Judges, slices and gates: an experiment file with no events or variants
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Relevance judgments, which make the two files TREC runs
    #[arg(long, value_name = "FILE")]
    qrels: Option<PathBuf>,
    /// How many retrieved results count as the top [default: 10]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    k: Option<u32>,
    /// What a grade is worth in nDCG [default: linear]
    #[arg(long, value_name = "linear|exponential")]
    gain: Option<Gain>,
    /// The cache's folder, or a postgres:// URL [default: results/.cache]
    #[arg(long, value_name = "DIR|URL")]
    cache: Option<PathBuf>,
    /// Score the candidate even if a check fails in the pilot
    #[arg(long)]
    keep_going: bool,
    #[command(flatten)]
    format: RunFormat,
}

pub fn execute(args: Args) -> Outcome {
    let request = Request {
        logs: [&args.baseline, &args.candidate],
        config: args.config.as_deref(),
        qrels: args.qrels.as_deref(),
        k: args.k,
        gain: args.gain,
    };
    let plan = request.plan()?;
    let options = Options {
        out: args.out,
        cache: args.cache.map(CachePlace),
        keep_going: args.keep_going,
        ..Options::default()
    };
    run_and_print(&[plan], options, args.format)
}
