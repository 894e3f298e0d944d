//! `[[scorers]]` tables, checked. Nothing here starts a program.

use std::time::Duration;

use reenact_document::{Document, Table};
use reenact_providers::live::Program;
use reenact_records::InstrumentSpec;
use serde_json::json;

use super::command::program;
use super::judge::Judge;
use super::provider::check_timeout;
use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::settings::ScorerSettings;
use crate::experiment::source::At;

const DEFAULT_TIMEOUT_S: f64 = 300.0;

/// A command that scores trials.
#[derive(Debug)]
pub struct CustomScorer {
    pub name: String,
    pub program: Program,
    /// The limit for one batch of trials.
    pub timeout: Duration,
    pub at: At,
}

pub fn resolve_scorers(
    Experiment { source, settings }: &Experiment,
    judges: &[Judge],
) -> Result<Vec<CustomScorer>, Error> {
    let mut taken: Vec<&str> = judges.iter().map(|judge| &*judge.name).collect();
    let mut scorers = Vec::new();
    for (index, scorer) in settings.scorers.iter().enumerate() {
        let at = At::top("scorers").then(index);
        let refuse = |key: &'static str, message: String| source.error(&at.then(key), message);
        let name = scorer.name.as_str();
        if name.trim().is_empty() || name.contains(char::is_control) {
            return Err(refuse("name", "give the scorer a one-line `name`".into()));
        }
        if taken.contains(&name) || InstrumentSpec::built_in(name).is_some() {
            let message = format!("another instrument is named `{name}`; choose another `name`");
            return Err(refuse("name", message));
        }
        taken.push(name);
        let example = r#"["python3", "scorer.py"]"#;
        let program = program(source, "command", &scorer.command, [example, ""])
            .and_then(|program| check_timeout(scorer.timeout_s).map(|()| program))
            .map_err(|(key, message)| refuse(key, message))?;
        scorers.push(CustomScorer {
            name: name.to_owned(),
            program,
            timeout: Duration::from_secs_f64(scorer.timeout_s.unwrap_or(DEFAULT_TIMEOUT_S)),
            at,
        });
    }
    Ok(scorers)
}

/// Adds the scorers to what `reenact plan` shows.
pub fn list(scorers: &[ScorerSettings], document: &mut Document) {
    if scorers.is_empty() {
        return;
    }
    document.paragraph("A run starts these commands, and gives them each trial's text.");
    let mut table = Table::new().text(&["scorer", "command"]);
    for scorer in scorers {
        table.row([scorer.name.clone(), json!(scorer.command).to_string()]);
    }
    document.table(table);
}
