//! From the file's settings to a `Recipe`.

use reenact_judges::Reader;
use regex::Regex;

use super::{Catalogue, Inputs, Recipe, arm, attribution, live, resolve_judges};
use crate::{Error, Experiment, experiment::source::At};

pub fn recipe(
    experiment: &Experiment,
    catalogue: &mut Catalogue,
    inputs: &mut Inputs,
) -> Result<Recipe, Error> {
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
    Ok(Recipe {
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
        retrieval: crate::retrieval::RetrievalScorer::resolve(experiment)?,
        rules: crate::gates::Rules::resolve(experiment)?,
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
