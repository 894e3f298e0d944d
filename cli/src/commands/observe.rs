//! `reenact observe`

use std::path::PathBuf;

use reenact_canary::lacks_its_flags;
use reenact_document::{Document, document_terminal};
use reenact_events::cell::{DateOrder, Decimal};
use reenact_events::telemetry;
use reenact_observe::{
    BlankFlags, Migration, Observation, Observer, Proposal, Question, observation_page, propose,
    propose_migration,
};
use reenact_plan::DEFAULT_MARGIN;
use serde::Serialize;

use super::{page_output, write_page};
use crate::exit::{Exit, Failure, Outcome};
use crate::output;
use crate::tables::{Picked, TableFormat};

#[derive(clap::Args)]
pub struct Args {
    /// Events, or telemetry as CSV or JSON Lines; `-` is standard input
    file: PathBuf,
    /// Group by this label or column, not by model
    #[arg(long, value_name = "LABEL")]
    by: Option<String>,
    /// The group before the change [default: the earlier of two]
    #[arg(long, value_name = "NAME")]
    baseline: Option<String>,
    /// The group after the change or, with --propose, a model to try; repeat it to try several
    #[arg(long, value_name = "NAME")]
    candidate: Vec<String>,
    /// Write an experiment that tests the suspects to this new file
    #[arg(long, value_name = "FILE")]
    propose: Option<PathBuf>,
    /// The logged model is gone, so compare the candidates with its logged answers
    #[arg(long, requires_all = ["propose", "candidate"])]
    logged_baseline: bool,
    /// The share of events whose loss would matter to the experiment [default: 0.1]
    #[arg(long, value_name = "SHARE", requires = "propose", value_parser = margin)]
    margin: Option<f64>,
    /// The events that the experiment replays, if FILE has no text
    #[arg(long, value_name = "FILE", requires = "propose")]
    events: Option<PathBuf>,
    /// The column of telemetry that marks a bad answer [default: corrected]
    #[arg(long, value_name = "COLUMN")]
    flag: Option<String>,
    /// What a blank flag means [default: unknown, unless no flag says no]
    #[arg(long, value_name = "MEANING", value_parser = ["no", "unknown"])]
    blank_flags: Option<String>,
    /// How to read 01/02/2026, where the file does not show it: day-first or month-first
    #[arg(long, value_name = "ORDER")]
    dates: Option<DateOrder>,
    /// The decimal mark, where the file does not show it: point or comma
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// Also write a self-contained page, with plots
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// What to print [default: terminal]
    #[arg(long)]
    format: Option<TableFormat>,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[command(flatten)]
    tables: Picked,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    observation: Observation,
    proposal: Option<Proposal>,
}

fn margin(written: &str) -> Result<f64, &'static str> {
    let margin = written
        .parse()
        .ok()
        .filter(|&share| share > 0.0 && share < 1.0);
    margin.ok_or("give a share over 0 and under 1; for 5% write 0.05")
}

pub fn execute(args: Args) -> Outcome {
    if args.candidate.len() > 1 && args.propose.is_none() {
        return Err(Failure::bad_input(
            "several candidates can only be tried in an experiment; add `--propose FILE`, or name one",
        ));
    }
    let name = args.file.display();
    let others = (args.events.iter().chain(&args.propose)).chain([&args.file]);
    let page = page_output(args.html.as_deref(), others)?;
    let mut observer = Observer::new(Question {
        by: args.by,
        baseline: args.baseline.clone(),
        candidate: args.candidate.first().cloned(),
        blank_flags: args.blank_flags.map(|meaning| match &*meaning {
            "no" => BlankFlags::No,
            _ => BlankFlags::Unknown,
        }),
    });
    if lacks_its_flags(&args.file) {
        observer.advise_on_flags(
            "A canary keeps its flags apart: observe the file that `reenact canary report CANARY.toml \
             --events FILE` writes."
                .to_owned(),
        );
    }
    let options = telemetry::Options {
        flag: args.flag,
        dates: args.dates,
        decimal: args.decimal,
    };
    let origin = telemetry::read(&args.file, &options, |record| observer.add(record))
        .map_err(Failure::bad_input)?;
    let is_migration = match &args.candidate[..] {
        _ if args.propose.is_none() => false,
        [] => false,
        [only] => args.logged_baseline || !observer.can_compare(only),
        _ => true,
    };
    if is_migration {
        observer.compare_none();
    }
    let observation = (observer.finish(origin.notes))
        .map_err(|error| Failure::bad_input(format!("{name}: {error}")))?;
    let mut document = reenact_observe::document(&observation);
    let picked = args.tables.of(|| document.clone())?;

    let events = args
        .events
        .as_ref()
        .or(origin.has_text.then_some(&args.file));
    let margin = args.margin.unwrap_or(DEFAULT_MARGIN);
    let proposal = match (&args.propose, events) {
        (None, _) => None,
        (Some(path), Some(events)) if is_migration => {
            let migration = Migration {
                baseline: args.baseline,
                candidates: args.candidate,
                logged_baseline: args.logged_baseline,
            };
            Some(propose_migration(
                &observation,
                &migration,
                margin,
                events,
                path,
            )?)
        }
        (Some(path), Some(events)) => Some(propose(&observation, margin, events, path)?),
        (Some(_), None) => {
            return Err(Failure::bad_input(format!(
                "{name} has no messages, and an experiment needs events to replay; name them with \
                 `--events FILE` (`reenact import` makes them from traces)"
            )));
        }
    };
    let report = Report {
        observation,
        proposal,
    };
    let format = args.format.or(args.json.then_some(TableFormat::Json));
    let format = format.unwrap_or(TableFormat::Terminal);
    match &report.proposal {
        // Bare tables have no place for it.
        Some(proposal) if picked.is_some() || format == TableFormat::Csv => {
            let mut aside = Document::default();
            describe(&mut aside, proposal);
            output::say(document_terminal(&aside, None).trim_end());
        }
        // A migration compares nothing in the log, so its tables would only bury the experiment.
        Some(proposal) if is_migration && format == TableFormat::Terminal => {
            document = Document::default();
            describe(&mut document, proposal);
        }
        Some(proposal) => describe(&mut document, proposal),
        None => {}
    }
    output::print(&match (format, picked) {
        (TableFormat::Json, None) => output::json(&report)?,
        (_, picked) => format.render(&picked.unwrap_or(document), output::width())?,
    })?;
    if let Some(page) = page {
        write_page(&page, &observation_page(&report.observation))?;
    }
    Ok(Exit::Done)
}

fn describe(document: &mut Document, proposal: &Proposal) {
    let (experiment, events, calls) = (&proposal.experiment, proposal.events, proposal.calls);
    let corpus = proposal.corpus.as_ref().map(|path| format!(" and {path}"));
    let budget = proposal.budget_usd.map(|usd| format!(", capped at ${usd}"));
    document.heading("The experiment");
    document.paragraph(format!(
        "Wrote {experiment}{}. It tests {} on {events} events, in about {calls} calls{}. Read it, then give it to \
         `reenact plan` and `reenact run`.",
        corpus.unwrap_or_default(),
        proposal.variants.join(", "),
        budget.unwrap_or_default(),
    ));
    document.list(proposal.notes.clone());
}
