//! The types that replaying and scoring one event share.

use std::collections::BTreeMap;

use futures_util::future::join;
use reenact_calls::ReplySource;
use reenact_events::Event;
use reenact_judges::{FactSet, Grade};
use reenact_plan::{Arm, EventFacts, FACTS_FORMAT, TrialPlan, reference};
use reenact_records::{PaddingAim, ROW_FORMAT, Reference, TrialRow};
use reenact_runfolder::{Label, Purpose};
use reenact_variants::Scenario;

use crate::play::ReplayResult;
use crate::score::command::Submission;
use crate::score::instrument::Measured;
use crate::score::judging::evidence_for_judges;
use crate::score::probe::PlantedPair;
use crate::score::scoring::{Answers, Texts};

/// The run is stopping, so this event is left for the next one.
#[derive(Clone, Copy, Debug)]
pub struct Stopped;

/// One event, with the plan for it and the source of its replies.
pub struct EventRun<'a> {
    pub recipe: &'a TrialPlan,
    pub caller: &'a dyn ReplySource,
    pub event: &'a Event,
    pub position: usize,
    pub stratum: Option<usize>,
    /// Set for the pilot's events.
    pub planted: Option<&'a PlantedPair>,
}

pub struct Scored {
    pub rows: Vec<TrialRow>,
    pub facts: Option<EventFacts>,
    /// The input for the custom scorers, in the order of the rows.
    pub submissions: Vec<Submission>,
}

pub struct Trial<'a> {
    pub arm: &'a Arm,
    /// The name that was sent.
    pub model: &'a str,
    pub scenario: &'a Scenario,
    pub repeat: u32,
    pub played: ReplayResult,
}

impl EventRun<'_> {
    /// Replays and scores the event. `arms` starts with the control.
    ///
    /// Calls are always joined, never raced, since dropping one in flight would lose a paid reply.
    pub async fn score(&self, arms: &[Arm]) -> Result<Scored, Stopped> {
        let setups: Vec<_> = arms
            .iter()
            .zip(self.recipe.setups(self.event, arms))
            .filter_map(|(arm, setup)| Some((arm, setup.ok()?)))
            .collect();
        let question = self.recipe.question(self.event);
        let (kind, reference) = reference(self.event);
        let reader = &self.recipe.reader;
        let (asked, reference) = (reader.read(&question), reader.read(&reference));
        let trials = setups.iter().flat_map(|(arm, setup)| {
            (0..self.recipe.repeats).map(move |repeat| (*arm, setup, repeat))
        });
        let trials = self.trials_of_one_period(trials.collect());
        let (facts, trials) = join(self.facts(&reference, &asked), trials).await;
        let (facts, trials) = (facts?, trials?);
        let evidence = || evidence_for_judges(self.event, self.recipe.evidence_pattern.as_ref());
        let logged = self.event.answer();
        let answers = Answers {
            work: self,
            trials: &trials,
            question: &question,
            given: &asked,
            facts: &facts,
            reference: &reference,
            evidence: &evidence,
            logs: None,
            prose: &Texts::read(self.recipe, &question, &logged, &trials),
        };
        let rows = trials.iter().map(|trial| self.row(trial, kind));
        let mut scored = answers.score(rows.collect()).await?;
        for (trial, row) in trials.iter().zip(&mut scored.rows) {
            let answer = trial.played.answer.as_deref();
            self.recipe.rules.check(self.event, None, answer, row);
        }
        Ok(scored)
    }

    /// Makes the first call of an arm's trial, which the trial then finds in the journal.
    pub async fn try_arm(&self, arm: &Arm) {
        if let Ok(setup) = self.recipe.setup(self.event, arm) {
            let request = self.first_request(&setup);
            let ask = self.ask(
                arm,
                &setup,
                &request,
                Purpose::Replay { step: 0 },
                (0, None),
            );
            // A failure that matters has stopped the run.
            let _ = self.caller.call(ask).await;
        }
    }

    pub(crate) fn row(
        &self,
        Trial {
            arm,
            model,
            scenario,
            repeat,
            played,
        }: &Trial,
        reference: Reference,
    ) -> TrialRow {
        let padding = arm.changes.pad.as_ref().zip(scenario.padded.as_ref());
        TrialRow {
            format: ROW_FORMAT,
            position: self.position as u64,
            event: self.event.id.clone(),
            conversation: self.event.conversation.clone(),
            stratum: self.stratum,
            labels: self.event.labels.clone(),
            reference,
            arm: arm.name.clone(),
            repeat: *repeat,
            outcome: played.outcome.clone(),
            model: (*model).to_owned(),
            served_model: played.served_model.clone(),
            calls: played.calls.clone(),
            answer_steps: played.answer_steps.clone(),
            grade: Grade::Ungraded,
            by_rules: None,
            declines: false,
            unsupported_claims: None,
            scores: BTreeMap::new(),
            judges: BTreeMap::new(),
            graded: BTreeMap::new(),
            facts: Default::default(),
            actions: None,
            fidelity_by_actions: false,
            retrieval: None,
            breaches: Vec::new(),
            compared: None,
            usage: played.usage.clone(),
            tape: played.tape,
            padding: padding.map(|(pad, padded)| PaddingAim {
                to_tokens: pad.to_tokens,
                added_tokens: padded.tokens,
                kept_share: Some(padded.kept_share).filter(|&share| share < 1.0),
                trailing: played.trailing,
            }),
            answer_chars: played
                .answer
                .as_ref()
                .map(|answer| answer.chars().count() as u64),
        }
    }

    pub(crate) fn facts_line(&self, facts: &Measured<FactSet>) -> Option<EventFacts> {
        let facts = facts.as_ref().ok()?.spans();
        Some(EventFacts {
            format: Some(FACTS_FORMAT),
            event: self.event.id.clone(),
            facts,
        })
    }

    pub(crate) fn label<'l>(
        &'l self,
        arm: Option<&'l Arm>,
        repeat: u32,
        purpose: Purpose,
    ) -> Label<'l> {
        Label {
            event: self.event.id.as_str().into(),
            arm: arm.map(|arm| arm.name.as_str().into()),
            repeat,
            purpose,
        }
    }
}
