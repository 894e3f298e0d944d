//! One event, from its text to its rows: every arm is replayed, judged and scored, and the text let go.

mod actions;
mod closing;
mod grading;
mod instrument;
mod judging;
mod live;
pub(crate) mod logged;
mod material;
mod play;
pub(crate) mod probe;
pub(crate) mod recall;
mod replay;
pub(crate) mod scorer;

use std::collections::BTreeMap;

use futures_util::future::{join, join_all};
use reenact_analysis::{PaddingAim, ROW_FORMAT, Reference, Score, TrialRow, score};
use reenact_events::Event;
use reenact_judges::FactSet;
use reenact_variants::Scenario;

use self::{
    instrument::Measured,
    probe::PlantedPair,
    recall::{Scorer, share_stated, within_reach},
};
pub use self::{
    judging::{Comparison, evidence_for_judges, write_passages},
    material::Material,
    play::Played,
};
use crate::{
    call::Caller,
    folder::record::{Label, Purpose},
    plan::{Arm, EventFacts, FACTS_FORMAT, Recipe, Setup, reference},
};

/// The run is stopping, so this event is left for the next one.
#[derive(Clone, Copy, Debug)]
pub struct Stopped;

/// An event to work on.
pub struct Work<'a> {
    pub recipe: &'a Recipe,
    pub caller: &'a Caller<'a>,
    pub event: &'a Event,
    pub position: usize,
    pub stratum: Option<usize>,
    /// Set for the pilot's events.
    pub planted: Option<&'a PlantedPair>,
}

pub struct Scored {
    pub rows: Vec<TrialRow>,
    pub facts: Option<EventFacts>,
    /// For the custom scorers, in the order of the rows.
    pub submissions: Vec<scorer::Submission>,
}

struct Trial<'a> {
    arm: &'a Arm,
    /// The name that was sent.
    model: &'a str,
    scenario: &'a Scenario,
    repeat: u32,
    played: Played,
}

impl Work<'_> {
    /// `arms` starts with the control.
    ///
    /// Calls are always joined, never raced: dropping one on the wire would lose a paid reply.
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
        let trials = join_all(
            trials
                .map(|(arm, setup, repeat)| self.trial(arm, setup, repeat))
                .collect::<Vec<_>>(),
        );
        let (facts, trials) = join(self.facts(&reference, &asked), trials).await;
        let (facts, trials) = (facts?, trials.into_iter().collect::<Result<Vec<_>, _>>()?);
        let evidence = || evidence_for_judges(self.event, self.recipe.evidence_pattern.as_ref());
        let judged = self.judge_all(&trials, &question, evidence).await?;

        let fetched = trials
            .iter()
            .flat_map(|trial| trial.played.fetched.iter().chain(&trial.played.uncut));
        let evidence = setups
            .iter()
            .flat_map(|(_, setup)| within_reach(&setup.scenario))
            .chain(fetched);
        let scorer = Scorer::new(reader, &facts, asked, reference, evidence);
        let rows = trials.iter().zip(judged).map(|(trial, opinions)| {
            let mut row = self.row(trial, kind);
            (row.scores, row.facts) =
                scorer.score(trial.scenario, trials[0].scenario, &trial.played);
            opinions.write_to(&mut row);
            if trial.arm.is_control() {
                row.scores.insert(
                    score::FIDELITY.to_owned(),
                    self.fidelity(&row, &trial.played, &question),
                );
            }
            self.score_actions(trial, &mut row);
            let answer = trial.played.answer.as_deref();
            self.recipe
                .retrieval
                .score(self.event, None, answer, &mut row);
            self.recipe.rules.check(self.event, None, answer, &mut row);
            row
        });
        Ok(Scored {
            rows: rows.collect(),
            facts: self.facts_line(&facts),
            submissions: self.submissions(&trials, &question),
        })
    }

    async fn trial<'t>(
        &self,
        arm: &'t Arm,
        setup: &'t Setup,
        repeat: u32,
    ) -> Result<Trial<'t>, Stopped> {
        Ok(Trial {
            arm,
            model: &setup.model.id,
            scenario: &setup.scenario,
            repeat,
            played: self.play(arm, setup, repeat).await?,
        })
    }

    /// How much of the log the control reproduced. With an `expected` text, recall measures
    /// something else, so the logged answer is read too. Where that answer was flagged, a faithful
    /// replay may give either.
    fn fidelity(&self, row: &TrialRow, played: &Played, question: &str) -> Score {
        let recall = row
            .scores
            .get(score::RECALL)
            .cloned()
            .unwrap_or(Score::NotApplicable);
        match (row.reference, &played.answer) {
            (Reference::Flagged, _) => Score::NotApplicable,
            (Reference::Logged, _) | (Reference::Expected, None) => recall,
            (Reference::Expected, Some(answer)) => {
                let reader = &self.recipe.reader;
                let of_log = share_stated(
                    reader,
                    &FactSet::by_rules(reader, &self.event.statement(), question),
                    answer,
                );
                let of_expected = if let Score::Value(share) = recall {
                    Some(share)
                } else {
                    None
                };
                let shares = of_log
                    .into_iter()
                    .chain(of_expected.filter(|_| self.event.is_flagged() || of_log.is_none()));
                shares
                    .reduce(f64::max)
                    .map_or(Score::NotApplicable, Score::Value)
            }
        }
    }

    fn row(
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

    fn facts_line(&self, facts: &Measured<FactSet>) -> Option<EventFacts> {
        let facts = facts.as_ref().ok()?.spans();
        Some(EventFacts {
            format: Some(FACTS_FORMAT),
            event: self.event.id.clone(),
            facts,
        })
    }

    fn label<'l>(&'l self, arm: Option<&'l Arm>, repeat: u32, purpose: Purpose) -> Label<'l> {
        Label {
            event: self.event.id.as_str().into(),
            arm: arm.map(|arm| arm.name.as_str().into()),
            repeat,
            purpose,
        }
    }
}
