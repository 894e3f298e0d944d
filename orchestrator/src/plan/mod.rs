//! From an experiment as written to a plan that is known to be runnable. Nothing here sends.
//!
//! `provider`, `model`, `arm`, `judge` and `inputs` resolve the file into a `Recipe`. `sample`
//! draws the events, `survey` tries the recipe on each, and `review` judges the result.
//! `attribution` adds an arm for each combination of the crossed variants. `comparison` plans two
//! logs in place of a replay.

mod ablation;
mod arguments;
mod arm;
mod attribution;
mod command_keys;
mod comparison;
mod estimate;
mod inputs;
mod judge;
mod live;
mod model;
mod outline;
mod provider;
mod recipe;
mod record;
mod review;
mod sample;
mod scorer;
mod shadow;
mod support;
mod survey;

use std::sync::Arc;

use reenact_analysis::{ArmDesign, StandIn, Stratum, Study};
use reenact_events::{Event, EventError, Log, Member, Sample};
use reenact_judges::Reader;
use reenact_variants::Mode;
use regex::Regex;
use xxhash_rust::xxh3::Xxh3;

pub(crate) use self::{
    arm::Arm,
    inputs::{EventFacts, FACTS_FORMAT, Inputs},
    judge::{Judge, expected, resolve_judges},
    live::LiveService,
    model::{ASSUMED_OUTPUT_TOKENS, Catalogue, Model, check_prices},
    provider::{Location, Provider, key_variables},
    recipe::{Recipe, Setup, reference},
    record::{FOLDER_FORMAT, PlanRecord},
    scorer::CustomScorer,
    shadow::Understudy,
    survey::conversation_hash,
};
use self::{inputs::Input, survey::Survey};
use crate::{Error, Experiment, call::Order, experiment::source::At};
pub use outline::Outline;

pub(crate) const DEFAULT_MARGIN: f64 = 0.1;
const MOST_REPEATS: u32 = 1000;
const MOST_STEPS: u32 = 500;

/// An experiment that has been resolved and checked against its events, ready to [`run`](crate::run).
pub struct Plan {
    pub(crate) experiment: Experiment,
    pub(crate) recipe: Recipe,
    /// Every model that will be called.
    pub(crate) models: Vec<Arc<Model>>,
    pub(crate) log: Log,
    /// In their seeded order.
    pub(crate) members: Vec<Member>,
    /// Of the members' lines, to tell if the log is rewritten before a run copies them.
    pub(crate) members_hash: u128,
    /// In a comparison, the candidate's events.
    pub(crate) twins: Option<crate::compare::twins::Chosen>,
    pub(crate) study: Study,
    logged_events: u64,
    survey: Survey,
    inputs: Vec<Input>,
}

impl std::fmt::Debug for Plan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Plan")
            .field("study", &self.study)
            .finish_non_exhaustive()
    }
}

impl Plan {
    /// The experiment's name.
    pub fn name(&self) -> &str {
        &self.study.name
    }

    pub(crate) fn new(experiment: &Experiment) -> Result<Self, Error> {
        let Experiment { source, settings } = experiment;
        if settings.events.as_os_str().is_empty() {
            let message = "`events` is missing; add `events = …` at the top, or give this file to `reenact compare --config`";
            return Err(source.error(&At::top("events"), message));
        }
        check_ranges(experiment)?;
        let mut catalogue = Catalogue::new(experiment)?;
        let mut inputs = Inputs::new(source);
        let mut recipe = recipe(experiment, &mut catalogue, &mut inputs)?;
        recipe.scorers = scorer::resolve_scorers(experiment, &recipe)?;

        let mut path = settings.events.clone();
        if !reenact_events::input::is_standard_input(&path) {
            path = source.resolve(&path);
            std::fs::metadata(&path)
                .map_err(|error| inputs.cannot_read(&At::top("events"), &path, error))?;
        }
        let log = Log::open(&path)?;
        let mut census = attribution::Census::default();
        let sample = sample::draw(experiment, &log, |event| census.add(&recipe, event))?;
        inputs.note("events".into(), &settings.events, log.digest()?);

        let (mut survey, mut lines) = (Survey::new(&recipe), Xxh3::new());
        for (position, member) in sample.members.iter().enumerate() {
            let place = || format!("{}:{}", path.display(), member.place.line);
            let line = log.line(member.place)?;
            lines.update(&line);
            let event = Event::parse(&line)
                .and_then(|it| {
                    it.has_answer()
                        .then_some(it)
                        .ok_or(EventError::OnlyRetrieved)
                })
                .map_err(|error| Error::bad_input(format!("{}: {error}", place())))?;
            if let Some(name) = event
                .model
                .as_ref()
                .filter(|name| !recipe.logged.contains_key(*name))
            {
                recipe
                    .logged
                    .insert(name.clone(), catalogue.logged(name, &place())?);
            }
            if event.ends_in_call() {
                recipe.actions.get_or_insert_default();
            }
            recipe.rules.survey(&event);
            survey.add(&recipe, position, &event, &place)?;
        }

        let models = catalogue.into_used();
        let mut plan = Self {
            study: study(experiment, &recipe, &sample, &survey, &models)?,
            experiment: experiment.clone(),
            members_hash: lines.digest128(),
            twins: None,
            logged_events: sample.total,
            members: sample.members,
            inputs: inputs.read,
            recipe,
            models,
            log,
            survey,
        };
        plan.refuse_nonsense()?;
        plan.study.attribution = plan.recipe.attribution(&census, &plan.survey.shared_models);
        crate::gates::Rules::design(experiment, &plan.recipe, &mut plan.study)?;
        plan.study.notes = plan.notes();
        Ok(plan)
    }

    pub(crate) fn budget_usd(&self) -> Option<f64> {
        self.experiment.settings.budget_usd
    }

    /// The least that an event is likely to cost, in all its arms.
    pub(crate) fn usd_per_event(&self) -> Option<f64> {
        let (low, _) = self.survey.total().cost_usd()?;
        Some(low / self.members.len().max(1) as f64)
    }

    /// The pilot's positions in the sample, ascending.
    pub(crate) fn pilot(&self) -> Vec<usize> {
        self.survey.pilot()
    }

    pub(crate) fn order(&self) -> Order<'_> {
        Order {
            source: &self.experiment.source,
            models: &self.models,
            budget_usd: self.budget_usd(),
            expected_calls: self.survey.total().calls,
        }
    }

    /// How many events to work on at once: enough to keep every provider busy, and beyond that
    /// only as many as fit a modest amount of memory.
    pub(crate) fn events_at_once(&self) -> usize {
        const TEXT_AT_ONCE: u64 = 32 << 20;
        let slots: std::collections::HashMap<_, _> = self
            .models
            .iter()
            .map(|model| {
                (
                    &model.provider.name,
                    u64::from(model.provider.limits.concurrency),
                )
            })
            .collect();
        let slots: u64 = slots.values().sum();
        let events = (self.members.len() as u64).max(1);
        let trials = self.study.arms.iter().map(|arm| arm.events).sum::<u64>()
            * u64::from(self.study.repeats);
        let fewest = (slots * events).div_ceil(trials.max(1)) + 1;
        let fitting = TEXT_AT_ONCE / (self.survey.request_chars / events).max(1);
        fitting.min(2 * slots).max(fewest) as usize
    }
}

pub(crate) fn check_ranges(experiment: &Experiment) -> Result<(), Error> {
    let Experiment { source, settings } = experiment;
    let require = |holds: bool, at: At, message: &str| {
        if holds {
            Ok(())
        } else {
            Err(source.error(&at, message))
        }
    };
    let repeats = settings
        .repeats
        .is_none_or(|repeats| (1..=MOST_REPEATS).contains(&repeats));
    require(
        repeats,
        At::top("repeats"),
        &format!("`repeats` must be from 1 to {MOST_REPEATS}"),
    )?;
    let margin = settings
        .margin
        .is_none_or(|margin| margin > 0.0 && margin < 1.0);
    require(
        margin,
        At::top("margin"),
        "`margin` is a share, over 0 and under 1; for 10% write 0.1",
    )?;
    let budget = settings
        .budget_usd
        .is_none_or(|budget| budget.is_finite() && budget >= 0.0);
    require(
        budget,
        At::top("budget_usd"),
        "`budget_usd` must be 0 or more; remove it to have no cap",
    )?;
    let steps = (1..=MOST_STEPS).contains(&settings.replay.max_steps);
    require(
        steps,
        At::top("replay").then("max_steps"),
        &format!("`max_steps` must be from 1 to {MOST_STEPS}"),
    )?;
    for (key, value) in serde_json::json!(settings.checks)
        .as_object()
        .into_iter()
        .flatten()
    {
        let is_share = value
            .as_f64()
            .is_some_and(|share| (0.0..=1.0).contains(&share));
        require(
            is_share,
            At::top("checks").then(key),
            &format!("`{key}` is a share, from 0 to 1"),
        )?;
    }
    Ok(())
}

fn recipe(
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

fn study(
    experiment: &Experiment,
    recipe: &Recipe,
    sample: &Sample,
    survey: &Survey,
    models: &[Arc<Model>],
) -> Result<Study, Error> {
    let Experiment { source, settings } = experiment;
    let arms = recipe
        .arms
        .iter()
        .zip(&survey.arms)
        .map(|(arm, survey)| ArmDesign {
            name: arm.name.clone(),
            changes: arm.kinds(),
            ablation: arm.ablation,
            dose: arm.dose.clone(),
            events: survey.events,
            unchanged: survey.unchanged.values().sum(),
        });
    let strata = settings
        .sample
        .iter()
        .zip(&sample.strata)
        .map(|(stratum, count)| Stratum {
            name: stratum.filter.to_string(),
            population: count.population,
            sampled: count.sampled,
        });
    let stand_ins = recipe
        .logged
        .iter()
        .filter(|(_, logged)| logged.is_stand_in);
    Ok(Study {
        name: name(experiment)?,
        margin: settings.margin.unwrap_or(DEFAULT_MARGIN),
        repeats: recipe.repeats,
        simulated: models.iter().any(|model| model.provider.is_simulated()),
        frozen: recipe.replay.tools == Mode::Frozen,
        arms: arms.collect(),
        attribution: None,
        judges: recipe
            .judges
            .iter()
            .map(|judge| judge.design(recipe, survey, source))
            .collect::<Result<_, _>>()?,
        strata: strata.collect(),
        stand_ins: stand_ins
            .map(|(name, logged)| StandIn::new(name.clone(), logged.control.id.clone()))
            .collect(),
        comparison: None,
        slices: Vec::new(),
        gates: Vec::new(),
        thresholds: settings.checks.clone(),
        notes: Vec::new(),
    })
}

/// The name becomes a folder's, so it may not lead anywhere else.
pub(crate) fn name(experiment: &Experiment) -> Result<String, Error> {
    let Experiment { source, settings } = experiment;
    let name = settings.name.clone().unwrap_or_else(|| {
        source
            .path()
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    });
    if name.trim().is_empty()
        || name.len() > 200
        || name.starts_with('.')
        || name.contains(|c: char| c.is_control() || "/\\:".contains(c))
    {
        let message =
            "`name` is used for a folder; make it short, with no slash, colon or leading dot";
        return Err(source.error(&At::top("name"), message));
    }
    Ok(name)
}
