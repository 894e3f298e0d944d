//! Replays and scores all of an event's trials.
//!
//! Their answers are kept within a day of each other, since a model can change under its name.

use futures_util::future::{join, join_all};
use reenact_calls::next_stage;
use reenact_events::Event;
use reenact_plan::{Arm, Setup, reference_text};
use reenact_records::{FACT_F1, FIDELITY, RECALL, Reference, Score, TrialRow};
use reenact_runfolder::Purpose;
use reenact_variants::{Mode, Scenario, Source};
use reenact_wire::{Message, Role, message_chars, tool_chars};

use crate::event_run::{EventRun, Scored, Stopped, Trial};
use crate::replay_result::ReplayResult;
use crate::score::judging::evidence_for_judges;
use crate::score::scorer::{Answers, Texts};

const DAY: i64 = 86_400;
const OVER_A_DAY_APART: &str =
    "its answers and the control's were bought over a day apart; run it again with --fresh";

impl EventRun<'_> {
    /// Replays and scores the event. `arms` starts with the control.
    ///
    /// Calls are always joined, never raced, since dropping one in flight would lose a paid reply.
    pub(crate) async fn score(&self, arms: &[Arm]) -> Result<Scored, Stopped> {
        if self.plan.ignores_expected && self.event.expected.is_some() {
            let mut event = self.event.clone();
            event.expected = None;
            let run = EventRun {
                event: &event,
                ..*self
            };
            return Box::pin(run.score(arms)).await;
        }
        next_stage().await;
        let logged_scenario = self.plan.logged_scenario(self.event);
        let setups: Vec<_> = arms
            .iter()
            .zip(self.plan.setups(self.event, arms))
            .filter_map(|(arm, setup)| Some((arm, setup.ok()?)))
            .collect();
        next_stage().await;
        let question = self.plan.question(self.event);
        let (kind, reference) = reference_text(self.event);
        let reader = &self.plan.reader;
        let logged = self.event.answer();
        let (asked, logged) = (reader.read(&question), reader.prose(&logged));
        let reference = match logged.text() == &*reference {
            true => logged.reading(),
            false => reader.read(&reference),
        };
        next_stage().await;
        let trials = setups.iter().flat_map(|(arm, setup)| {
            (0..self.plan.repeats).map(move |repeat| (*arm, setup, repeat))
        });
        let trials = self.trials_of_one_day(trials.collect());
        let (facts, trials) = join(self.facts(&reference, &asked), trials).await;
        let (facts, trials) = (facts?, trials?);
        let baseline = arms.first().zip(logged_scenario.as_ref());
        let baseline = baseline.map(|(arm, scenario)| self.logged_trial(arm, scenario));
        let trials: Vec<_> = baseline.into_iter().chain(trials).collect();
        let evidence = || evidence_for_judges(self.event, self.plan.evidence_pattern.as_ref());
        let answers = Answers {
            run: self,
            trials: &trials,
            question: &question,
            given: &asked,
            facts: &facts,
            reference: &reference,
            evidence: &evidence,
            logs: None,
            prose: &Texts::beside(self.plan, &question, logged.clone(), &trials),
        };
        let rows = trials.iter().map(|trial| self.row(trial, kind));
        let mut scored = answers.score(rows.collect()).await?;
        for (trial, row) in trials.iter().zip(&mut scored.rows) {
            if logged_scenario.is_some() {
                drop_scores_against_the_log(row);
            }
            let answer = trial.replayed.answer.as_deref();
            self.plan.gates.check(self.event, None, answer, row);
        }
        Ok(scored)
    }

    /// The logged answer as the control's trial.
    fn logged_trial<'t>(&'t self, arm: &'t Arm, scenario: &'t Scenario) -> Trial<'t> {
        let is_frozen = self.plan.replay.tools == Mode::Frozen;
        let steps = if is_frozen { &[] } else { self.event.steps() };
        let logged = self.plan.logged_model(self.event);
        let logged =
            logged.filter(|logged| !counts_last_call_alone(self.event, logged.chars_per_token));
        let price = logged.and_then(|logged| logged.price.as_ref());
        let mut replayed = ReplayResult::logged(self.event, steps, price);
        for result in steps.iter().flat_map(Message::tool_results) {
            replayed.count_result(Source::Exact, &result.text);
        }
        Trial {
            arm,
            model: self.event.model.as_deref().unwrap_or_default(),
            scenario,
            repeat: 0,
            replayed,
        }
    }

    /// Makes the first call of an arm's trial, which the trial then finds in the journal.
    pub(crate) async fn try_arm(&self, arm: &Arm) {
        if let Ok(setup) = self.plan.setup(self.event, arm) {
            let request = self.first_request(&setup);
            let call = self.model_call(
                arm,
                &setup,
                &request,
                Purpose::Replay { step: 0 },
                (0, None),
            );
            // A failure that matters has stopped the run.
            let _ = self.replies.call(call).await;
        }
    }

    /// Replays each arm's repeat. Stored answers that are over a day older than the newest are
    /// drawn again. The choice depends only on the replies, so a rerun finds the same draws stored.
    async fn trials_of_one_day<'t>(
        &self,
        planned: Vec<(&'t Arm, &'t Setup, u32)>,
    ) -> Result<Vec<Trial<'t>>, Stopped> {
        let trial = async |&(arm, setup, repeat): &(&'t Arm, &'t Setup, u32), day| {
            Ok(Trial {
                arm,
                model: &setup.model.id,
                scenario: &setup.scenario,
                repeat,
                replayed: self.replay(arm, setup, repeat, day).await?,
            })
        };
        let first = join_all(
            planned
                .iter()
                .map(|job| trial(job, None))
                .collect::<Vec<_>>(),
        )
        .await;
        let mut trials = first.into_iter().collect::<Result<Vec<_>, _>>()?;
        // The newest answer may itself be stored, and over a day older than those just drawn again.
        for redraws_all in [false, true] {
            let Some(newest) = newest_if_apart(&trials) else {
                return Ok(trials);
            };
            let is_old = |at: &usize| redraws_all || is_old(&trials[*at], newest);
            let old: Vec<usize> = (0..trials.len()).filter(is_old).collect();
            let again = old
                .iter()
                .map(|&at| trial(&planned[at], Some(newest / DAY)));
            for (again, at) in join_all(again.collect::<Vec<_>>())
                .await
                .into_iter()
                .zip(old)
            {
                trials[at] = again?;
            }
        }
        if let Some(newest) = newest_if_apart(&trials) {
            let old = trials.iter_mut().filter(|trial| is_old(trial, newest));
            old.for_each(|trial| trial.replayed = ReplayResult::failed(OVER_A_DAY_APART));
        }
        Ok(trials)
    }
}

/// Whether a turn's logged input is nearer the size of its last call than that of all its calls.
/// Some applications log only that call's usage, and the turn's cost is then unknown.
fn counts_last_call_alone(event: &Event, chars_per_token: f64) -> bool {
    let (mut last, mut earlier) = (message_chars(event.prompt()) + tool_chars(&event.tools), 0);
    for step in event.steps() {
        if step.role == Role::Assistant {
            earlier += last;
        }
        last += message_chars(std::slice::from_ref(step));
    }
    let input = event.usage.and_then(|usage| usage.input_tokens);
    earlier > 0
        && input.is_some_and(|tokens| tokens as f64 * chars_per_token < (last + earlier / 2) as f64)
}

/// A logged answer matches itself perfectly, so any other answer would lose on these scores.
fn drop_scores_against_the_log(row: &mut TrialRow) {
    row.scores.remove(FIDELITY);
    row.fidelity_by_actions = false;
    if row.reference != Reference::Expected {
        (row.scores).extend([RECALL, FACT_F1].map(|name| (name.into(), Score::NotApplicable)));
    }
}

fn is_old(trial: &Trial, newest: i64) -> bool {
    (trial.replayed.time).is_some_and(|time| newest.saturating_sub(time) > DAY)
}

fn newest_if_apart(trials: &[Trial]) -> Option<i64> {
    let newest = trials
        .iter()
        .filter_map(|trial| trial.replayed.time)
        .max()?;
    trials
        .iter()
        .any(|trial| is_old(trial, newest))
        .then_some(newest)
}
