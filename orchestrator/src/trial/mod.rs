//! One event, from its text to its rows: every arm is replayed, judged and scored, and the text let go.

mod instrument;
mod live;
mod play;
pub(crate) mod probe;
pub(crate) mod recall;
mod replay;

use std::collections::BTreeMap;

use futures_util::future::{join, join_all};
use reenact_analysis::{Judged, Orders, PaddingAim, ROW_FORMAT, Reference, Score, TrialRow, score};
use reenact_events::Event;
use reenact_judges::FactSet;

use self::{
    instrument::{Comparison, Measured, Receipt},
    play::Played,
    probe::PlantedPair,
    recall::{Scorer, share_stated, within_reach},
};
use crate::{
    call::Caller,
    folder::record::{Label, Purpose},
    plan::{Arm, EventFacts, FACTS_FORMAT, Judge, Recipe, Setup, reference},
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
}

struct Trial<'a> {
    arm: &'a Arm,
    setup: &'a Setup,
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
        let judged = self.judge_all(&trials, &question).await?;

        let fetched = trials
            .iter()
            .flat_map(|trial| trial.played.fetched.iter().chain(&trial.played.uncut));
        let evidence = setups
            .iter()
            .flat_map(|(_, setup)| within_reach(setup))
            .chain(fetched);
        let scorer = Scorer::new(reader, &facts, asked, reference, evidence);
        let rows = trials.iter().zip(judged).map(|(trial, judges)| {
            let mut row = self.row(trial, kind, judges);
            (row.scores, row.facts) = scorer.score(trial.setup, trials[0].setup, &trial.played);
            if trial.arm.is_control() {
                row.scores.insert(
                    score::FIDELITY.to_owned(),
                    self.fidelity(&row, &trial.played, &question),
                );
            }
            row
        });
        Ok(Scored {
            rows: rows.collect(),
            facts: self.facts_line(&facts),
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
            setup,
            repeat,
            played: self.play(arm, setup, repeat).await?,
        })
    }

    /// Each trial's verdicts, by judge.
    async fn judge_all(
        &self,
        trials: &[Trial<'_>],
        question: &str,
    ) -> Result<Vec<BTreeMap<String, Judged>>, Stopped> {
        let judges = &self.recipe.judges;
        if judges.is_empty() {
            return Ok(vec![BTreeMap::new(); trials.len()]);
        }
        let (evidence, logged) = (self.evidence_for_judges(), self.event.answer());
        let with_live = |trial: &Trial| {
            let control = (!trial.arm.is_control()).then(|| &trials[trial.repeat as usize].played);
            live::with_live_results(&evidence, control.into_iter().chain([&trial.played]))
        };
        let with_live: Vec<_> = trials.iter().map(with_live).collect();
        let mut asked = Vec::new();
        for (trial, with_live) in trials.iter().zip(&with_live) {
            // The control's trials come first, in the order of their repeats.
            let theirs = if trial.arm.is_control() {
                Some(&logged)
            } else {
                trials[trial.repeat as usize].played.answer.as_ref()
            };
            asked.extend(judges.iter().map(|judge| {
                self.judge(
                    judge,
                    trial,
                    theirs.map(|text| &**text),
                    question,
                    &evidence,
                    with_live.as_deref(),
                )
            }));
        }
        let mut verdicts = join_all(asked).await.into_iter();
        let of_one_trial = |_| {
            judges
                .iter()
                .zip(verdicts.by_ref())
                .map(|(judge, judged)| Ok((judge.name.clone(), judged?)))
                .collect()
        };
        trials.iter().map(of_one_trial).collect()
    }

    async fn judge(
        &self,
        judge: &Judge,
        trial: &Trial<'_>,
        theirs: Option<&str>,
        question: &str,
        evidence: &str,
        with_live: Option<&str>,
    ) -> Result<Judged, Stopped> {
        let name = || judge.name.clone();
        let orders = async {
            let (Some(ours), Some(theirs)) = (&trial.played.answer, theirs) else {
                let reason = if trial.played.answer.is_some() {
                    "its control failed"
                } else {
                    trial.played.failure()
                };
                let unscored = Score::Unscored(reason.to_owned());
                return Ok((
                    Orders {
                        first: unscored.clone(),
                        second: unscored,
                    },
                    Receipt::empty(),
                ));
            };
            let label = |shown| {
                self.label(
                    Some(trial.arm),
                    trial.repeat,
                    Purpose::Judge {
                        name: name(),
                        shown,
                    },
                )
            };
            self.compare(
                judge,
                Comparison {
                    question,
                    evidence: with_live.unwrap_or(evidence),
                    has_live_results: with_live.is_some(),
                    ours,
                    theirs,
                },
                label,
            )
            .await
        };
        let probe = async {
            let pair = self
                .planted
                .filter(|_| trial.arm.is_control() && trial.repeat == 0)?;
            let label = |shown| {
                self.label(
                    None,
                    0,
                    Purpose::Probe {
                        name: name(),
                        shown,
                    },
                )
            };
            Some(
                self.compare(
                    judge,
                    Comparison {
                        question,
                        evidence,
                        has_live_results: false,
                        ours: &pair.intact,
                        theirs: &pair.faulty,
                    },
                    label,
                )
                .await,
            )
        };
        let (orders, probe) = join(orders, probe).await;
        let ((orders, receipt), (probe, of_probe)) = (orders?, probe.transpose()?.unzip());
        let probe_cost_usd = of_probe.as_ref().and_then(|own| own.cost_usd);
        let mut served_models = receipt.served_models;
        served_models.extend(of_probe.into_iter().flat_map(|own| own.served_models));
        served_models.sort();
        served_models.dedup();
        Ok(Judged {
            orders,
            probe,
            served_models,
            cost_usd: receipt.cost_usd,
            probe_cost_usd,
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
                    &FactSet::by_rules(reader, &self.event.answer(), question),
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
            setup,
            repeat,
            played,
        }: &Trial,
        reference: Reference,
        judges: BTreeMap<String, Judged>,
    ) -> TrialRow {
        let padding = arm.changes.pad.as_ref().zip(setup.scenario.padded.as_ref());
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
            model: setup.model.id.clone(),
            served_model: played.served_model.clone(),
            calls: played.calls.clone(),
            scores: BTreeMap::new(),
            judges,
            facts: Default::default(),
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
