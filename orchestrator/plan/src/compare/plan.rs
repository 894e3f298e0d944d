//! A plan whose arms are two logs.

use std::collections::BTreeSet;
use std::path::Path;

use reenact_events::import::is_evaluation_result;
use reenact_events::{COLUMN, Event, INPUT_HASH, Log, Member, Place};
use reenact_records::{BASELINE, CANDIDATE, ComparisonDesign, Pairing};
use xxhash_rust::xxh3::Xxh3;

use super::candidate_log::{CANDIDATE_EVENTS, CandidateLog, CandidateSample, Logs};
use super::config;
use super::logged_scores::ScoreSurvey;
use super::pair::{PairQuestion, QuestionMatch, other_expected, share_fields};
use super::shapes::ShapeCounts;
use crate::error::Error;
use crate::experiment::Experiment;
use crate::fields::survey::FieldSurvey;
use crate::plan::Plan;
use crate::record::PlanRecord;
use crate::resolve::arm::Arm;
use crate::resolve::catalogue::Catalogue;
use crate::resolve::inputs::Inputs;
use crate::resolve::ranges::check_ranges;
use crate::resolve::resolve_trial_plan;
use crate::survey::Survey;
use crate::trial_plan::TrialPlan;
use crate::{sample, study};

const ROLES: [&str; 2] = ["events", "candidate"];

impl Plan {
    pub fn comparison_of_files(experiment: &Experiment, paths: [&Path; 2]) -> Result<Self, Error> {
        let logs = [Log::open(paths[0])?, Log::open(paths[1])?];
        Self::comparison(experiment, logs, paths)
    }

    /// `paths` name the baseline's log and the candidate's in messages.
    pub fn comparison(
        experiment: &Experiment,
        [log, candidate]: [Log; 2],
        paths: [&Path; 2],
    ) -> Result<Self, Error> {
        let has_columns = log.scan().next().transpose()?.is_some_and(|(_, event)| {
            [INPUT_HASH, COLUMN].map(|label| event.labels.contains_key(label)) == [true; 2]
        });
        let mut experiment = experiment.clone();
        let slices = &mut experiment.settings.slices;
        // One provider's gain must not hide another's loss.
        if has_columns && !slices.iter().any(|label| label == COLUMN) {
            slices.push(COLUMN.to_owned());
        }
        let experiment = &experiment;
        config::check_comparison(experiment)?;
        check_ranges(experiment)?;
        let callable = config::callable(experiment);
        let mut catalogue = Catalogue::new(&callable)?;
        let mut inputs = Inputs::new(&experiment.source);
        let mut trial_plan = resolve_trial_plan(experiment, &mut catalogue, &mut inputs)?;
        trial_plan.arms = vec![Arm::plain(BASELINE, true), Arm::plain(CANDIDATE, false)];
        trial_plan.retrieval = trial_plan.retrieval.with_rankings();

        let candidates = CandidateLog::index(candidate)?;
        let mut shared_ids = 0;
        let sample = sample::draw(experiment, &log, |event| {
            shared_ids += u64::from(candidates.places.contains_key(&event.id));
        })?;
        for ((role, path), log) in ROLES.into_iter().zip(paths).zip([&log, &candidates.log]) {
            inputs.note(role.into(), path, log.digest()?);
        }
        let mut join = PairSurvey {
            survey: Survey::new(&trial_plan),
            fields: Some(FieldSurvey::new(experiment)?),
            ..PairSurvey::default()
        };
        join.pairing.only_candidate = candidates.places.len() as u64 - shared_ids;
        for (position, member) in sample.members.iter().enumerate() {
            join.add(&mut trial_plan, position, *member, &log, &candidates, paths)?;
        }
        if join.places.is_empty() {
            let fix = match paths.into_iter().all(is_evaluation_result) {
                true => {
                    "evaluate the same samples, with one provider and prompt in each file or the same ones in both"
                }
                false => "give each question the same `id` in both logs",
            };
            return Err(Error::bad_input(format!(
                "no event of {} has a match in {}; {fix}",
                paths[0].display(),
                paths[1].display()
            )));
        }

        if let Some(fields) = join.fields {
            trial_plan.fields = fields.finish(experiment)?;
        }
        let (shapes, named) = join.shape_counts.finish();
        let price = |name: String| {
            let price = config::price(&experiment.settings, &name);
            (name, price)
        };
        let judges = trial_plan.judges.iter().map(|judge| &*judge.name);
        let scorers = trial_plan.scorers.iter().map(|scorer| &*scorer.name);
        let (scores, score_notes) = join.scores.finish(&Vec::from_iter(judges.chain(scorers)));
        trial_plan.comparison = Some(Logs {
            scores,
            models: join.models.into_iter().map(price).collect(),
            have_answers: join.have_answers == [true; 2],
            shapes,
        });
        let models = catalogue.into_used();
        let mut plan = Self {
            study: study::study(experiment, &trial_plan, &sample, &join.survey, &models)?,
            experiment: experiment.clone(),
            members_hash: join.hashes[0].digest128(),
            candidates: Some(CandidateSample {
                candidates,
                places: join.places,
                hash: join.hashes[1].digest128(),
            }),
            logged_events: sample.total,
            members: sample.members,
            inputs: inputs.read,
            survey: join.survey,
            trials: trial_plan,
            models,
            log,
        };
        plan.study.comparison = Some(ComparisonDesign {
            pairing: join.pairing,
            shapes: named,
        });
        plan.check_runnable()?;
        plan.study.notes = [plan.notes(), score_notes].concat();
        plan.allow_for_no_answers(join.have_answers, paths)?;
        let instruments = plan.trials.instruments();
        (plan.trials.gates).design(experiment, &instruments, &mut plan.study)?;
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
        // `compare` scores actions by default, and a canary's shadow does not.
        if let Ok(actions) = serde_json::from_value(record.design["actions"].clone()) {
            experiment.settings.actions = actions;
        }
        let paths = ["events.jsonl", CANDIDATE_EVENTS].map(|name| folder.join(name));
        let paths = [paths[0].as_path(), paths[1].as_path()];
        let mut plan = Self::comparison_of_files(&experiment, paths)?;
        // The folder lacks the candidate's unmatched events, so their count is copied.
        if let Some((own, stored)) = plan
            .study
            .comparison
            .as_mut()
            .zip(record.study.comparison.as_ref())
        {
            own.pairing.only_candidate = stored.pairing.only_candidate;
        }
        // Some notes describe the files that were imported, which the folder also lacks.
        plan.study.notes.clone_from(&record.study.notes);
        Ok(plan)
    }

    /// A log that holds only searches has no answers to score.
    fn allow_for_no_answers(&mut self, have: [bool; 2], paths: [&Path; 2]) -> Result<(), Error> {
        let Some(side) = have.iter().position(|has| !has) else {
            return Ok(());
        };
        let trial_plan = &self.trials;
        if !trial_plan.judges.is_empty()
            || !trial_plan.scorers.is_empty()
            || trial_plan.extractor.is_some()
        {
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
struct PairSurvey {
    survey: Survey,
    pairing: Pairing,
    shape_counts: ShapeCounts,
    scores: ScoreSurvey,
    fields: Option<FieldSurvey>,
    models: BTreeSet<String>,
    /// Where the candidate's events are in its log.
    places: Vec<Place>,
    /// The hash of the lines read from each log.
    hashes: [Xxh3; 2],
    have_answers: [bool; 2],
}

impl PairSurvey {
    fn add(
        &mut self,
        trial_plan: &mut TrialPlan,
        position: usize,
        member: Member,
        log: &Log,
        candidates: &CandidateLog,
        paths: [&Path; 2],
    ) -> Result<(), Error> {
        let mut event = self.read(0, log, member.place)?;
        let place = candidates.places.get(&event.id).copied();
        let mut candidate =
            (place.map(|place| self.read(1, &candidates.log, place))).transpose()?;
        self.places.extend(place);
        match &mut candidate {
            Some(candidate) => {
                self.scores.add([&event, candidate])?;
                self.add_pair(trial_plan, &mut event, candidate);
            }
            None => self.pairing.only_baseline += 1,
        }
        for event in candidate.iter().chain([&event]) {
            trial_plan.gates.survey(event);
        }
        let surveyed = self
            .survey
            .add_logged(trial_plan, position, &event, candidate.as_ref());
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

    fn add_pair(&mut self, trial_plan: &TrialPlan, event: &mut Event, candidate: &mut Event) {
        let likeness =
            PairQuestion::of([event, candidate], trial_plan.evidence_pattern.as_ref()).likeness;
        if likeness == QuestionMatch::OtherQuestion {
            self.pairing.other_question += 1;
            return;
        }
        self.pairing.pairs += 1;
        self.pairing.reworded += u64::from(likeness == QuestionMatch::Reworded);
        self.pairing.other_expected += u64::from(other_expected([event, candidate]).is_some());
        share_fields(event, candidate);
        self.shape_counts.add(event, candidate);
        if let Some(fields) = &mut self.fields {
            fields.add(&[event, candidate]);
        }
    }
}
