//! A plan whose arms are two logs.

use std::collections::BTreeSet;
use std::path::Path;

use reenact_events::{Event, Log, Member, Place};
use reenact_records::{BASELINE, CANDIDATE, ComparisonDesign, Pairing};
use xxhash_rust::xxh3::Xxh3;

use super::candidate_log::{CANDIDATE_EVENTS, CandidateLog, Chosen};
use super::pair::{Asked, Likeness, other_expected, share_fields};
use super::shapes::Census;
use super::{Logs, config, open};
use crate::error::Error;
use crate::experiment::Experiment;
use crate::gates::Rules;
use crate::plan::Plan;
use crate::record::PlanRecord;
use crate::resolve::arm::Arm;
use crate::resolve::inputs::Inputs;
use crate::resolve::model::Catalogue;
use crate::resolve::ranges::check_ranges;
use crate::resolve::{self, scorer};
use crate::survey::Survey;
use crate::trial_plan::TrialPlan;
use crate::{sample, study};

const ROLES: [&str; 2] = ["events", "candidate"];

impl Plan {
    /// `paths` name the baseline's log and the candidate's in messages.
    pub fn comparison(
        experiment: &Experiment,
        [log, candidate]: [Log; 2],
        paths: [&Path; 2],
    ) -> Result<Self, Error> {
        config::check(experiment)?;
        check_ranges(experiment)?;
        let callable = config::callable(experiment);
        let mut catalogue = Catalogue::new(&callable)?;
        let mut inputs = Inputs::new(&experiment.source);
        let mut recipe = resolve::recipe(experiment, &mut catalogue, &mut inputs)?;
        recipe.arms = vec![Arm::plain(BASELINE, true), Arm::plain(CANDIDATE, false)];
        recipe.retrieval = recipe.retrieval.with_rankings();
        recipe.scorers = scorer::resolve_scorers(experiment, &recipe)?;

        let twins = CandidateLog::index(candidate)?;
        let mut shared_ids = 0;
        let sample = sample::draw(experiment, &log, |event| {
            shared_ids += u64::from(twins.places.contains_key(&event.id));
        })?;
        for ((role, path), log) in ROLES.into_iter().zip(paths).zip([&log, &twins.log]) {
            inputs.note(role.into(), path, log.digest()?);
        }
        let mut join = Join {
            survey: Survey::new(&recipe),
            ..Join::default()
        };
        join.pairing.only_candidate = twins.places.len() as u64 - shared_ids;
        for (position, member) in sample.members.iter().enumerate() {
            join.add(&mut recipe, position, *member, &log, &twins, paths)?;
        }
        if join.places.is_empty() {
            return Err(Error::bad_input(format!(
                "no event of {} has a twin in {}; give each question the same `id` in both logs",
                paths[0].display(),
                paths[1].display()
            )));
        }

        let (shapes, named) = join.census.finish();
        let price = |name: String| {
            let price = config::price(&experiment.settings, &name);
            (name, price)
        };
        recipe.comparison = Some(Logs {
            models: join.models.into_iter().map(price).collect(),
            have_answers: join.have_answers == [true; 2],
            shapes,
        });
        let models = catalogue.into_used();
        let mut plan = Self {
            study: study::study(experiment, &recipe, &sample, &join.survey, &models)?,
            experiment: experiment.clone(),
            members_hash: join.hashes[0].digest128(),
            twins: Some(Chosen {
                twins,
                places: join.places,
                hash: join.hashes[1].digest128(),
            }),
            logged_events: sample.total,
            members: sample.members,
            inputs: inputs.read,
            survey: join.survey,
            recipe,
            models,
            log,
        };
        plan.study.comparison = Some(ComparisonDesign {
            pairing: join.pairing,
            shapes: named,
        });
        plan.refuse_nonsense()?;
        plan.study.notes = plan.notes();
        plan.allow_for_no_answers(join.have_answers, paths)?;
        Rules::design(experiment, &plan.recipe, &mut plan.study)?;
        Ok(plan)
    }

    /// Plans a stored comparison again, from the events in its folder.
    pub fn reopen_comparison(
        experiment: &Experiment,
        folder: &Path,
        record: &PlanRecord,
    ) -> Result<Self, Error> {
        let mut experiment = experiment.clone();
        // Flags may have overridden the file's retrieval settings.
        if let Ok(retrieval) = serde_json::from_value(record.design["retrieval"].clone()) {
            experiment.settings.retrieval = retrieval;
        }
        let paths = ["events.jsonl", CANDIDATE_EVENTS].map(|name| folder.join(name));
        let paths = [paths[0].as_path(), paths[1].as_path()];
        let mut plan = Self::comparison(&experiment, open(paths)?, paths)?;
        // The folder lacks the candidate's unmatched events, so their count is copied.
        if let Some((own, stored)) = plan
            .study
            .comparison
            .as_mut()
            .zip(record.study.comparison.as_ref())
        {
            own.pairing.only_candidate = stored.pairing.only_candidate;
        }
        // Some notes describe the TREC files, which the folder also lacks.
        plan.study.notes.clone_from(&record.study.notes);
        Ok(plan)
    }

    /// A log that holds only searches has no answers to score.
    fn allow_for_no_answers(&mut self, have: [bool; 2], paths: [&Path; 2]) -> Result<(), Error> {
        let Some(side) = have.iter().position(|has| !has) else {
            return Ok(());
        };
        let recipe = &self.recipe;
        if !recipe.judges.is_empty() || !recipe.scorers.is_empty() || recipe.extractor.is_some() {
            return Err(Error::bad_input(format!(
                "{} holds no answers, so only retrieval can be scored; take the judges, scorers and \
                 [facts] model out of {}",
                paths[side].display(),
                self.experiment.source.path().display()
            )));
        }
        if have.contains(&true) {
            let arm = [BASELINE, CANDIDATE][side];
            (self.study.notes).push(format!(
                "The {arm}'s log holds no answers, so only retrieval is scored."
            ));
        }
        Ok(())
    }
}

/// One pass over the sampled events and the candidate's matching ones.
#[derive(Default)]
struct Join {
    survey: Survey,
    pairing: Pairing,
    census: Census,
    models: BTreeSet<String>,
    /// Where the candidate's events are in its log.
    places: Vec<Place>,
    /// The hash of the lines read from each log.
    hashes: [Xxh3; 2],
    have_answers: [bool; 2],
}

impl Join {
    fn add(
        &mut self,
        recipe: &mut TrialPlan,
        position: usize,
        member: Member,
        log: &Log,
        twins: &CandidateLog,
        paths: [&Path; 2],
    ) -> Result<(), Error> {
        let mut event = self.read(0, log, member.place)?;
        let place = twins.places.get(&event.id).copied();
        let mut twin = (place.map(|place| self.read(1, &twins.log, place))).transpose()?;
        self.places.extend(place);
        match &mut twin {
            Some(twin) => self.add_pair(recipe, &mut event, twin),
            None => self.pairing.only_baseline += 1,
        }
        for event in twin.iter().chain([&event]) {
            recipe.rules.survey(event);
        }
        let surveyed = self
            .survey
            .add_logged(recipe, position, &event, twin.as_ref());
        surveyed.map_err(|message| {
            Error::bad_input(format!(
                "{}:{}: {message}",
                paths[0].display(),
                member.place.line
            ))
        })
    }

    fn read(&mut self, side: usize, log: &Log, place: Place) -> Result<Event, Error> {
        self.hashes[side].update(&log.line(place)?);
        let event = log.read(place)?;
        self.have_answers[side] |= event.has_answer() || event.retrieved.is_none();
        self.models.extend(event.model.clone());
        Ok(event)
    }

    fn add_pair(&mut self, recipe: &TrialPlan, event: &mut Event, twin: &mut Event) {
        let likeness = Asked::of([event, twin], recipe.evidence_pattern.as_ref()).likeness;
        if likeness == Likeness::OtherQuestion {
            self.pairing.other_question += 1;
            return;
        }
        self.pairing.pairs += 1;
        self.pairing.reworded += u64::from(likeness == Likeness::Reworded);
        self.pairing.other_expected += u64::from(other_expected([event, twin]).is_some());
        share_fields(event, twin);
        self.census.add(event, twin);
    }
}
