//! The judges of an experiment, resolved from their tables.

use std::sync::Arc;

use reenact_events::{Event, Expected, canonical_json};
use reenact_judges::{Instructions, Pair, family};
use reenact_records::{Against, InstrumentSpec, JudgeDesign, JudgeKind, same_model};
use reenact_wire::Message;
use serde_json::json;

use super::inputs::Inputs;
use super::model::{Catalogue, Model};
use crate::error::Error;
use crate::estimate::{Estimate, Sizes};
use crate::experiment::Experiment;
use crate::experiment::settings::JudgeSettings;
use crate::experiment::source::{At, Source};
use crate::survey::Survey;
use crate::trial_plan::TrialPlan;

const DEFAULT_NAME: &str = "judge";

#[derive(Debug)]
pub struct Judge {
    pub name: String,
    pub model: Arc<Model>,
    pub kind: JudgeKind,
    pub against: Against,
    rubric: Option<String>,
    allow_arm_model: bool,
    at: At,
}

/// The sizes in tokens of what a judge reads for one event, and the number of trials.
pub struct Workload {
    pub question: u64,
    pub with_evidence: u64,
    pub expected: Option<u64>,
    pub answer: u64,
    pub trials: u64,
    pub repeats: u64,
    pub is_probed: bool,
    /// Trials that a pairwise judge skips, such as a comparison's baseline.
    pub unpaired: u64,
}

/// An event's accepted answers as one text, which is what an absolute judge grades against.
pub fn expected(event: &Event) -> Option<String> {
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
        .any(|it| it.name.as_deref() == Some(DEFAULT_NAME));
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

fn short_hash(text: &str) -> String {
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

    /// The size of one request, without the built-in instructions.
    pub fn input_tokens(&self, work: &Workload, sizes: &Sizes) -> u64 {
        let rubric = self.rubric.as_ref().map_or(0, String::len);
        let beside_answer = match self.kind {
            JudgeKind::Pairwise => work.with_evidence + work.expected.unwrap_or(0) + work.answer,
            JudgeKind::Absolute => work.question + work.expected.unwrap_or(work.answer),
            JudgeKind::Support => work.with_evidence,
        };
        sizes.tokens(rubric as u64) + beside_answer + work.answer
    }

    /// Adds its calls on one event. At best every arm gives the same answer and they share a call.
    pub fn add_calls(&self, estimate: &mut Estimate, work: &Workload, input_tokens: u64) {
        let (per_trial, restated) = match self.kind {
            JudgeKind::Pairwise => (2, 0),
            JudgeKind::Absolute => (u64::from(work.expected.is_some()), 0),
            JudgeKind::Support => (1, work.answer),
        };
        let trials = match self.kind {
            JudgeKind::Pairwise => work.trials - work.unpaired,
            _ => work.trials,
        };
        // A probe is two planted pairs in both orders, or an intact answer and two faulty copies.
        let planted = if self.kind == JudgeKind::Pairwise {
            4
        } else {
            3
        };
        let probe = planted * u64::from(work.is_probed);
        estimate.add_shared(
            Estimate::restating(&self.model, input_tokens, restated),
            per_trial * trials + probe,
            per_trial.min(1) * work.repeats + probe,
        );
    }

    /// Refuses a judge that has nothing to judge or would judge its own answers, and lists the
    /// tested models of its family.
    pub fn design(
        &self,
        recipe: &TrialPlan,
        survey: &Survey,
        source: &Source,
    ) -> Result<JudgeDesign, Error> {
        if self.kind == JudgeKind::Absolute && survey.events_with_expected == 0 {
            let message = format!(
                "judge `{}` grades answers against `expected`, which no sampled event has; add it \
                 to the events, sample those that have it, or choose another `kind`",
                self.name
            );
            return Err(source.error(&self.at.then("kind"), message));
        }
        let controls = recipe.logged.values().map(|logged| &logged.control);
        let on_trial: Vec<_> = controls
            .chain(recipe.arms.iter().filter_map(|arm| arm.model.as_ref()))
            .map(|model| &model.id)
            .chain(recipe.comparison.iter().flat_map(|logs| logs.models.keys()))
            .collect();
        if !self.allow_arm_model && on_trial.iter().any(|id| same_model(id, &self.model.id)) {
            let message = format!(
                "judge `{}` is `{}`, which also answers in an arm, and models favour their own answers; \
                 choose another model, or add allow_arm_model = true",
                self.name, self.model.id
            );
            return Err(source.error(&self.at.then("model"), message));
        }
        let own_family = family(&self.model.id);
        let mut relatives: Vec<_> = on_trial
            .iter()
            .map(|&id| id.clone())
            .filter(|id| family(id) == own_family)
            .collect();
        relatives.sort();
        relatives.dedup();
        Ok(JudgeDesign {
            name: self.name.clone(),
            model: self.model.id.clone(),
            relatives,
            kind: self.kind,
            against: self.against,
            rubric: self.rubric.as_deref().map(short_hash),
            hash: self.hash(),
        })
    }
}
