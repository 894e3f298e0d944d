//! Resolves an experiment's settings into a `TrialPlan`.

pub(crate) mod arguments;
pub(crate) mod arm;
pub(crate) mod catalogue;
pub(crate) mod changes;
mod command;
pub(crate) mod inputs;
pub(crate) mod judge;
pub(crate) mod keys;
pub(crate) mod live;
pub(crate) mod model;
pub(crate) mod provider;
pub(crate) mod ranges;
pub(crate) mod scorer;
mod secrets;
pub(crate) mod vendor;

use reenact_judges::Reader;
use regex::Regex;

use self::catalogue::Catalogue;
use self::inputs::Inputs;
use self::judge::resolve_judges;
use crate::attribution;
use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::source::At;
use crate::gates::Gates;
use crate::retrieval::RetrievalScorer;
use crate::trial_plan::TrialPlan;

pub fn resolve_trial_plan(
    experiment: &Experiment,
    catalogue: &mut Catalogue,
    inputs: &mut Inputs,
) -> Result<TrialPlan, Error> {
    let Experiment { source, settings } = experiment;
    let pattern = settings.evidence.pattern.as_deref().map(Regex::new);
    let evidence_pattern = pattern.transpose().map_err(|error| {
        let message = format!("`pattern` is not a regular expression: {error}");
        source.error(&At::top("evidence").then("pattern"), message)
    })?;
    let mut arms = arm::resolve_arms(experiment, catalogue, inputs)?;
    let live = live::resolve_live(experiment)?;
    let crossing = attribution::cross(experiment, &mut arms)?;
    let judges = resolve_judges(experiment, catalogue, inputs)?;
    let (facts, at) = (&settings.facts, At::top("facts"));
    Ok(TrialPlan {
        seed: settings.seed,
        repeats: settings.repeats.unwrap_or(1),
        replay: settings.replay.clone(),
        actions: settings.actions.clone(),
        extractor: match &facts.model {
            Some(name) => Some(catalogue.named(name, &at.then("model"))?),
            None => None,
        },
        given_facts: match &facts.file {
            Some(path) => inputs.facts(path, &at.then("file"))?,
            None => Default::default(),
        },
        reader: reader(experiment)?,
        retrieval: RetrievalScorer::resolve(experiment)?,
        gates: Gates::resolve(experiment)?,
        scorers: scorer::resolve_scorers(experiment, &judges)?,
        logged: Default::default(),
        comparison: None,
        ignores_expected: false,
        live,
        evidence_pattern,
        crossing,
        arms,
        judges,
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
