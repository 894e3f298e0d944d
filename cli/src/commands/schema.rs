//! `reenact schema`

use std::io;

use reenact_orchestrator::internal::schema;
use serde_json::Value;

use crate::{Outcome, exit::Exit, output::Format};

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
        Some(Kind::Experiment) => schema::experiment().into(),
        Some(Kind::Canary) => schema::canary().into(),
        Some(Kind::Summary) => schema::summary().into(),
        None => serde_json::json!({
            "event": event,
            "experiment": schema::experiment(),
            "canary": schema::canary(),
            "summary": schema::summary(),
        }),
    };
    format.print(&schema, |_| format!("{schema:#}"))?;
    Ok(Exit::Done)
}
