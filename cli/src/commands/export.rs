//! `reenact export`

use std::path::PathBuf;

use reenact_document::counted;
use reenact_inspect::export::export;
use serde_json::json;

use crate::exit::{Exit, Outcome};
use crate::output::Format;

#[derive(clap::Args)]
pub struct Args {
    /// Run folders
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// The file to write, whose name ends in .csv, .parquet or .jsonl
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Add each trial's question, expected answer and answer
    #[arg(long)]
    with_text: bool,
    #[command(flatten)]
    format: Format,
}

pub fn execute(args: &Args) -> Outcome {
    let rows = export(&args.runs, &args.output, args.with_text)?;
    let file = args.output.display().to_string();
    args.format
        .print(&json!({"file": file, "rows": rows}), |_| {
            format!("Wrote {} to {file}.", counted(rows, "row"))
        })?;
    Ok(Exit::Done)
}
