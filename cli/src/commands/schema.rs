//! `reenact schema`

use std::io;

use reenact_canary::canary_schema;
use reenact_plan::experiment_schema;
use reenact_runfolder::summary_schema;
use serde_json::Value;

use crate::exit::{Exit, Outcome};
use crate::output::Format;

#[derive(clap::Args)]
pub struct Args {
    /// The file to describe [default: all of them, as one object]
    kind: Option<Kind>,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// A line of an events file
    #[value(alias = "events")]
    Event,
    /// An experiment file, or a comparison's settings
    #[value(alias = "experiments")]
    Experiment,
    /// A canary's file
    Canary,
    /// A run's summary.json
    #[value(alias = "summaries")]
    Summary,
}

pub fn execute(Args { kind, format }: Args) -> Outcome {
    let event: Value = serde_json::from_str(reenact_events::SCHEMA).map_err(io::Error::from)?;
    let schema = match kind {
        Some(Kind::Event) => event,
        Some(Kind::Experiment) => experiment_schema().into(),
        Some(Kind::Canary) => canary_schema().into(),
        Some(Kind::Summary) => summary_schema().into(),
        None => serde_json::json!({
            "event": event,
            "experiment": experiment_schema(),
            "canary": canary_schema(),
            "summary": summary_schema(),
        }),
    };
    format.print(&schema, |_| format!("{schema:#}"))?;
    Ok(Exit::Done)
}
