//! Resolves an experiment's settings into a `TrialPlan`.

pub(crate) mod ablation;
pub(crate) mod arguments;
pub(crate) mod arm;
mod command_keys;
pub(crate) mod inputs;
pub(crate) mod judge;
pub(crate) mod live;
pub(crate) mod model;
pub(crate) mod provider;
pub(crate) mod ranges;
pub(crate) mod scorer;
mod secrets;

use reenact_judges::Reader;
use regex::Regex;

use self::inputs::Inputs;
use self::judge::resolve_judges;
use self::model::Catalogue;
use crate::attribution;
use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::source::At;
use crate::gates::Rules;
use crate::retrieval::RetrievalScorer;
use crate::trial_plan::TrialPlan;

pub fn recipe(
    experiment: &Experiment,
    catalogue: &mut Catalogue,
    inputs: &mut Inputs,
) -> Result<TrialPlan, Error> {
    let Experiment { source, settings } = experiment;
    let facts = At::top("facts");
    let pattern = settings
        .evidence
        .pattern
        .as_deref()
        .map(Regex::new)
        .transpose()
        .map_err(|error| {
            source.error(
                &At::top("evidence").then("pattern"),
                format!("`pattern` is not a regular expression: {error}"),
            )
        })?;
    let mut arms = arm::resolve_arms(experiment, catalogue, inputs)?;
    Ok(TrialPlan {
        seed: settings.seed,
        repeats: settings.repeats.unwrap_or(1),
        replay: settings.replay.clone(),
        live: live::resolve_live(experiment)?,
        evidence_pattern: pattern,
        crossing: attribution::cross(experiment, &mut arms)?,
        arms,
        logged: Default::default(),
        judges: resolve_judges(experiment, catalogue, inputs)?,
        actions: settings.actions.clone(),
        scorers: Vec::new(),
        extractor: settings
            .facts
            .model
            .as_ref()
            .map(|name| catalogue.named(name, &facts.then("model")))
            .transpose()?,
        given_facts: settings
            .facts
            .file
            .as_ref()
            .map(|path| inputs.facts(path, &facts.then("file")))
            .transpose()?
            .unwrap_or_default(),
        reader: reader(experiment)?,
        retrieval: RetrievalScorer::resolve(experiment)?,
        rules: Rules::resolve(experiment)?,
        comparison: None,
    })
}

fn reader(experiment: &Experiment) -> Result<Reader, Error> {
    let Experiment { source, settings } = experiment;
    let resolve = |tag: &Option<String>, at: &At| {
        let reader = tag.as_deref().map(Reader::for_locale).transpose();
        reader.map_err(|error| source.error(at, error))
    };
    let under_facts = At::top("facts").then("locale");
    match (
        resolve(&settings.locale, &At::top("locale"))?,
        resolve(&settings.facts.locale, &under_facts)?,
    ) {
        (Some(top), Some(inner)) if top != inner => Err(source.error(
            &under_facts,
            "this `locale` differs from the one at the top of the file; remove one",
        )),
        (top, inner) => Ok(top.or(inner).unwrap_or_default()),
    }
}
