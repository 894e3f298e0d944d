//! `reenact label`

use std::path::PathBuf;

use reenact_document::Document;
use reenact_inspect::labels::{export, read_marks};
use reenact_report::labelled_effects;
use serde_json::json;

use crate::exit::{Exit, Outcome};
use crate::output::Format;

#[derive(clap::Args)]
pub struct Args {
    /// A finished run's folder
    run: PathBuf,
    /// The sheet to write
    #[arg(short, long, value_name = "FILE", default_value = "pairs.csv")]
    out: PathBuf,
    /// Pairs for each variant
    #[arg(short, long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    n: u32,
    /// Only this variant; may be repeated
    #[arg(long = "arm", value_name = "NAME")]
    arms: Vec<String>,
    /// Read a marked sheet back, and add the label-corrected effects to the run's tables
    #[arg(long, value_name = "FILE", conflicts_with_all = ["out", "n", "arms"])]
    read: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

pub fn execute(args: &Args) -> Outcome {
    let (run, out, format) = (&args.run, &args.out, args.format);
    let Some(sheet) = &args.read else {
        let pairs = export(run, out, args.n as usize, &args.arms)?;
        let (run, out) = (run.display(), out.display().to_string());
        format.print(&json!({ "file": out, "pairs": pairs }), |_| {
            format!("Wrote {pairs} pairs to {out}. From the top, put a, b or tie in the `better` column. Then:\n\n  reenact label {run} --read {out}")
        })?;
        return Ok(Exit::Done);
    };
    let (marks, summary) = read_marks(run, sheet)?;

    let result = json!({ "marks": marks, "labelled": summary.labelled });
    format.print_document(&result, |_| {
        let mut document = Document::new(&summary.experiment);
        document.paragraph(format!(
            "Read {marks} marks. The run's summaries now hold this table."
        ));
        labelled_effects(&mut document, &summary);
        document
    })?;
    Ok(Exit::Done)
}
