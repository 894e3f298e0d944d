//! The judges of an experiment, resolved from their tables.

use std::sync::Arc;

use reenact_events::{Event, Expected, canonical_json};
use reenact_judges::{Instructions, Pair};
use reenact_records::{Against, InstrumentSpec, JudgeKind};
use reenact_wire::Message;
use serde_json::json;

use super::catalogue::Catalogue;
use super::inputs::Inputs;
use super::model::Model;
use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::settings::JudgeSettings;
use crate::experiment::source::{At, Source};

const DEFAULT_NAME: &str = "judge";

#[derive(Debug)]
pub struct Judge {
    pub name: String,
    pub model: Arc<Model>,
    pub kind: JudgeKind,
    pub against: Against,
    pub rubric: Option<String>,
    pub allow_arm_model: bool,
    pub at: At,
}

/// An event's accepted answers as one text, which is what an absolute judge grades against.
pub fn expected_text(event: &Event) -> Option<String> {
    event.expected.as_ref().map(Expected::text)
}

pub fn resolve_judges(
    experiment: &Experiment,
    catalogue: &mut Catalogue,
    inputs: &mut Inputs,
) -> Result<Vec<Judge>, Error> {
    let (source, all) = (&experiment.source, &experiment.settings.judges);
    let mut has_default = all
        .iter()
        .any(|judge| judge.name.as_deref() == Some(DEFAULT_NAME));
    let mut judges: Vec<Judge> = Vec::new();
    for (index, settings) in all.iter().enumerate() {
        let at = At::top("judges").then(index);
        let name = match &settings.name {
            Some(name) => name,
            None if has_default => &settings.model,
            None => DEFAULT_NAME,
        };
        has_default |= name == DEFAULT_NAME;
        if name.trim().is_empty()
            || InstrumentSpec::built_in(name).is_some()
            || judges.iter().any(|judge| judge.name == name)
        {
            let message =
                format!("`{name}` cannot name this judge's metric; give it a `name` of its own");
            return Err(source.error(&at.then("name"), message));
        }
        let kind = settings.kind.unwrap_or_default();
        if kind != JudgeKind::Pairwise && settings.against == Some(Against::Logged) {
            let message = "only a pairwise judge can be set against the log, since the other kinds \
                           score each answer alone; remove `against` or `kind`";
            return Err(source.error(&at.then("against"), message));
        }
        judges.push(Judge {
            name: name.to_owned(),
            model: catalogue.named(&settings.model, &at.then("model"))?,
            kind,
            against: settings.against.unwrap_or_default(),
            rubric: rubric(name, settings, &at, source, inputs)?,
            allow_arm_model: settings.allow_arm_model,
            at,
        });
    }
    Ok(judges)
}

fn rubric(
    judge: &str,
    settings: &JudgeSettings,
    at: &At,
    source: &Source,
    inputs: &mut Inputs,
) -> Result<Option<String>, Error> {
    let (key, text) = match (&settings.rubric, &settings.rubric_file) {
        (None, None) => return Ok(None),
        (Some(text), None) => ("rubric", text.clone()),
        (None, Some(path)) => {
            let role = format!("rubric of {judge}");
            (
                "rubric_file",
                inputs.text(role, path, &at.then("rubric_file"))?.1,
            )
        }
        (Some(_), Some(_)) => {
            let message = "this judge has both `rubric` and `rubric_file`; keep one";
            return Err(source.error(&at.then("rubric_file"), message));
        }
    };
    if text.trim().is_empty() {
        let message = format!("the rubric is empty; write its criteria, or remove `{key}`");
        return Err(source.error(&at.then(key), message));
    }
    // Line endings must not change the judge's hash.
    Ok(Some(text.trim().replace("\r\n", "\n")))
}

pub fn short_hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..16].to_owned()
}

impl Judge {
    pub fn instructions(&self) -> Instructions<'_> {
        Instructions {
            rubric: self.rubric.as_deref(),
            via: self.model.structured,
        }
    }

    /// A hash of everything that it sends, except the model's name and the texts being judged.
    pub fn hash(&self) -> String {
        let instructions = self.instructions();
        let blank = match self.kind {
            JudgeKind::Pairwise => instructions.pairwise(&Pair::default(), true),
            JudgeKind::Absolute => instructions.absolute("", "", ""),
            JudgeKind::Support => instructions.support("", "", ""),
        };
        let texts: Vec<_> = blank.messages.iter().map(Message::text).collect();
        let all = json!({
            "prompt": texts.iter().map(|text| &**text).collect::<Vec<&str>>(),
            "schema": blank.output.as_ref().map(|output| &*output.schema),
            "params": self.model.instrument_params(),
            "against": self.against,
        });
        short_hash(&canonical_json(&all).unwrap_or_else(|| all.to_string()))
    }
}
