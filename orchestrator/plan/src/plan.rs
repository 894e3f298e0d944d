//! Turns an experiment into a plan that is known to be runnable.

use std::collections::HashMap;
use std::sync::Arc;

use reenact_events::{Event, EventError, Log, Member};
use reenact_records::Study;
use xxhash_rust::xxh3::Xxh3;

use crate::attribution::counts_by_model::ModelCounts;
use crate::compare::candidate_log::CandidateSample;
use crate::early_stop;
use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::source::At;
use crate::fields::survey::FieldSurvey;
use crate::logged_baseline::{self, SampledFlags};
use crate::needs::CallNeeds;
use crate::resolve::catalogue::Catalogue;
use crate::resolve::inputs::{Input, Inputs};
use crate::resolve::keys::named_key_variables;
use crate::resolve::model::Model;
use crate::resolve::ranges::check_ranges;
use crate::resolve::resolve_trial_plan;
use crate::sample;
use crate::study::study;
use crate::survey::Survey;
use crate::trial_plan::TrialPlan;

/// An experiment that has been resolved and checked against its events.
pub struct Plan {
    pub experiment: Experiment,
    pub trials: TrialPlan,
    /// Every model that will be called.
    pub models: Vec<Arc<Model>>,
    pub log: Log,
    /// The sampled events, in their seeded order.
    pub members: Vec<Member>,
    /// The hash of their lines, to detect a log that is rewritten before a run copies them.
    pub members_hash: u128,
    /// In a comparison, the candidate's events.
    pub candidates: Option<CandidateSample>,
    pub study: Study,
    pub logged_events: u64,
    pub survey: Survey,
    pub inputs: Vec<Input>,
}

impl std::fmt::Debug for Plan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Plan")
            .field("study", &self.study)
            .finish_non_exhaustive()
    }
}

impl Plan {
    /// Every variable that may hold a key: the vendors' own, and all that the experiment names or uses.
    pub fn key_variables(&self) -> impl Iterator<Item = &str> {
        let used = (self.models.iter()).flat_map(|model| model.provider.key.variables());
        named_key_variables(&self.experiment.settings).chain(used)
    }

    pub fn name(&self) -> &str {
        &self.study.name
    }

    pub fn new(experiment: &Experiment) -> Result<Self, Error> {
        let Experiment { source, settings } = experiment;
        if settings.events.as_os_str().is_empty() {
            let message = "`events` is missing; add `events = …` at the top, or give this file to `reenact compare --config`";
            return Err(source.error(&At::top("events"), message));
        }
        check_ranges(experiment)?;
        logged_baseline::check_settings(experiment)?;
        let mut catalogue = Catalogue::new(experiment)?;
        let mut inputs = Inputs::new(source);
        let mut trial_plan = resolve_trial_plan(experiment, &mut catalogue, &mut inputs)?;

        let mut path = settings.events.clone();
        if !reenact_events::input::is_standard_input(&path) {
            path = source.resolve(&path);
            std::fs::metadata(&path)
                .map_err(|error| inputs.cannot_read(&At::top("events"), &path, error))?;
        }
        let log = Log::open(&path)?;
        let mut counts_by_model = ModelCounts::default();
        let mut sample = sample::draw(experiment, &log, |event| {
            counts_by_model.add(&trial_plan, event)
        })?;
        let ends = early_stop::order(settings, &log, &mut sample.members)?;
        inputs.note("events".into(), &settings.events, log.digest()?);

        let (mut survey, mut lines) = (Survey::new(&trial_plan), Xxh3::new());
        let mut flags = SampledFlags::default();
        let mut fields = FieldSurvey::new(experiment)?;
        for (position, member) in sample.members.iter().enumerate() {
            let place = || format!("{}:{}", path.display(), member.place.line);
            let line = log.line(member.place)?;
            lines.update(&line);
            let event = Event::parse(&line)
                .and_then(|event| match event.has_answer() {
                    true => Ok(event),
                    false => Err(EventError::OnlyRetrieved),
                })
                .map_err(|error| Error::bad_input(format!("{}: {error}", place())))?;
            if let Some(name) = &event.model
                && !trial_plan.logged.contains_key(name)
            {
                let logged = catalogue.logged(name, &place())?;
                trial_plan.logged.insert(name.clone(), logged);
            }
            if event.ends_in_call() {
                trial_plan.actions.get_or_insert_default();
            }
            flags.add(&event);
            fields.add(&[&event]);
            trial_plan.gates.survey(&event);
            survey.add(&trial_plan, position, &event, &place)?;
        }

        if trial_plan.has_logged_baseline() {
            flags.check(experiment)?;
            trial_plan.ignores_expected = flags.skew_expected(experiment);
        }

        trial_plan.fields = fields.finish(experiment)?;
        let models = catalogue.into_used();
        let mut plan = Self {
            study: study(experiment, &trial_plan, &sample, &survey, &models)?,
            experiment: experiment.clone(),
            members_hash: lines.digest128(),
            candidates: None,
            logged_events: sample.total,
            members: sample.members,
            inputs: inputs.read,
            trials: trial_plan,
            models,
            log,
            survey,
        };
        plan.check_runnable()?;
        plan.study.attribution = plan
            .trials
            .attribution(&counts_by_model, &plan.survey.shared_models);
        let instruments = plan.trials.instruments();
        (plan.trials.gates).design(experiment, &instruments, &mut plan.study)?;
        plan.study.stop_early = early_stop::design(&plan.study, &plan.survey, &instruments, &ends);
        plan.study.notes = plan.notes();
        Ok(plan)
    }

    pub fn budget_usd(&self) -> Option<f64> {
        self.experiment.settings.budget_usd
    }

    /// The low estimate of one event's cost, over all arms.
    pub fn usd_per_event(&self) -> Option<f64> {
        let (low, _) = self.survey.total().cost_usd()?;
        Some(low / self.members.len().max(1) as f64)
    }

    pub fn pilot(&self) -> Vec<usize> {
        self.survey.pilot()
    }

    /// The index of each variant that changes the model or its settings, with the position of its
    /// first event.
    pub fn untried_arms(&self) -> impl Iterator<Item = (usize, usize)> {
        let arms = self.trials.arms.iter().zip(&self.survey.arms).enumerate();
        let arms = arms.filter(|(_, (arm, _))| {
            (arm.model.is_some() || arm.changes.params.is_some())
                && !self.trials.is_combination(arm)
        });
        arms.filter_map(|(at, (_, survey))| Some((at, *survey.first_events.values().min()?)))
    }

    pub fn call_needs(&self) -> CallNeeds<'_> {
        CallNeeds {
            source: &self.experiment.source,
            models: &self.models,
            budget_usd: self.budget_usd(),
            estimate: self.survey.total(),
        }
    }

    /// How many events to work on at once: enough to keep every provider busy, and more only if
    /// their text fits in a modest amount of memory.
    pub fn events_at_once(&self) -> usize {
        const TEXT_AT_ONCE: u64 = 32 << 20;
        let providers = self.models.iter().map(|model| &model.provider);
        let slots: HashMap<_, _> = providers
            .map(|provider| (&provider.name, u64::from(provider.limits.concurrency)))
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

impl Experiment {
    /// Resolves and validates everything, reading the events. Sends nothing and needs no key.
    pub fn plan(&self) -> Result<Plan, Error> {
        Plan::new(self)
    }
}
