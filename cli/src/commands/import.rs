//! `reenact import`

use std::path::PathBuf;

use reenact_document::{Document, Table, document_terminal};
use reenact_events::cell::{DateOrder, Decimal};
use reenact_events::import::{ImportError, Options, Report, Rule, import};
use reenact_runfolder::{Kind, Output};

use crate::exit::{Exit, Failure, Outcome};
use crate::output::{Format, say};

#[derive(clap::Args)]
pub struct Args {
    /// Logs: JSON, JSON Lines, CSV, Parquet or .eval, gzipped or not; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The events file to write
    #[arg(short, long = "out", alias = "output", value_name = "FILE")]
    output: PathBuf,
    /// Where a field is in your layout, as a JSON path or a column's name
    ///
    /// FIELD is id, model, messages, question, answer, system, context, tools, expected, corrected,
    /// conversation, time, latency_ms, input_tokens, output_tokens, labels or labels.NAME.
    /// For example: --map question=request.text --map 'context=hits[].text'
    ///
    /// With [] in the question's path, each item of that list is an event.
    #[arg(long, value_name = "FIELD=PATH")]
    map: Vec<Rule>,
    /// A text file with the system prompt, for events that have none
    #[arg(long, value_name = "FILE")]
    system: Option<PathBuf>,
    /// A JSON file of tool schemas, for events that lack them
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
    /// The model, for events that name none
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Users' flags to join by id: CSV or JSON with `id`, and `corrected` or `expected`
    #[arg(long, value_name = "FILE")]
    feedback: Vec<PathBuf>,
    /// Make an event of every answered turn, not only a conversation's last
    #[arg(long)]
    each_turn: bool,
    /// The decimal mark, where the numbers do not show it: point or comma
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// How to read 01/02/2026, where the dates do not show it: day-first or month-first
    #[arg(long, value_name = "ORDER")]
    dates: Option<DateOrder>,
    #[command(flatten)]
    format: Format,
}

pub fn execute(args: Args) -> Outcome {
    let inputs = (args.files.iter().chain(&args.feedback))
        .chain(&args.system)
        .chain(&args.tools);
    let output = Output::new(&args.output, Kind::IMPORT, inputs)?;
    let options = Options {
        files: args.files,
        output: args.output,
        rules: args.map,
        system: args.system,
        tools: args.tools,
        model: args.model,
        feedback: args.feedback,
        each_turn: args.each_turn,
        decimal: args.decimal,
        dates: args.dates,
    };
    let mut draft = output.draft()?;
    let report =
        import(&options, &draft.scratch_folder(), &mut draft).map_err(|error| Failure {
            exit: match error {
                ImportError::Disk(_) => Exit::Unexpected,
                _ => Exit::BadInput,
            },
            message: error.to_string(),
        })?;
    if report.events > 0 {
        draft.finish()?;
    }
    let text = |width| document_terminal(&layout(&report), width);
    // When the events go to standard output, the report must not be mixed in with them.
    match output.is_standard_output() {
        true => say(args.format.text(&report, text)?.trim_end()),
        false => args.format.print(&report, text)?,
    }
    match report.events {
        0 => Err(Failure::bad_input(match report.commonest_skip() {
            Some(reason) => format!("no events were found: {reason}"),
            None => "no events were found, as the files hold no turns".into(),
        })),
        _ => Ok(Exit::Done),
    }
}

fn layout(report: &Report) -> Document {
    let mut document = Document::default();
    document.paragraph(report.headline());
    for (heading, rows) in report.sections() {
        let mut table = Table::new().figures(&["Count"]).text(&[heading]);
        for (count, words) in rows {
            table.row([count.to_string(), words]);
        }
        document.table(table);
    }
    if let Some(kept) = report.kept() {
        document.paragraph(kept);
    }
    document.paragraph(report.advice());
    document
}
