//! Puts each trial to every judge: in a pair and in both orders here, or alone in `grading`.

use std::collections::BTreeMap;

use futures_util::future::{OptionFuture, join, join_all};
use reenact_analysis::{Against, Graded, JudgeKind, Judged, Orders, Score, TrialRow};
use reenact_events::Event;
use reenact_judges::{Pair, read_verdict};
use reenact_variants::{Passage, logged_evidence};
use regex::Regex;

use super::{Stopped, Trial, Work, instrument::Receipt, live, probe::PlantedPair};
use crate::{
    call::Caller,
    folder::record::{Label, Purpose, Shown},
    plan::Judge,
};

/// What the judges made of one trial, by their names.
#[derive(Default)]
pub struct Opinions {
    judged: BTreeMap<String, Judged>,
    graded: BTreeMap<String, (Score, Graded)>,
}

impl Opinions {
    pub fn write_to(self, row: &mut TrialRow) {
        row.judges = self.judged;
        for (name, (score, graded)) in self.graded {
            row.scores.insert(name.clone(), score);
            row.graded.insert(name, graded);
        }
    }
}

/// What every judge of an event may be shown.
#[derive(Clone, Copy)]
pub(super) struct Case<'a> {
    pub question: &'a str,
    /// What the logged model had to answer from.
    pub evidence: &'a str,
    logged_answer: &'a str,
}

/// Two answers to put to a judge. The scores are `ours`'s.
#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    pub question: &'a str,
    pub evidence: &'a str,
    /// In place of the logged evidence, if either answer called a live tool.
    pub with_live: Option<&'a str>,
    pub ours: &'a str,
    pub theirs: &'a str,
}

impl Work<'_> {
    /// In the order of `trials`, which opens with the control's, in the order of their repeats.
    pub(super) async fn judge_all(
        &self,
        trials: &[Trial<'_>],
        question: &str,
        evidence: impl FnOnce() -> String,
    ) -> Result<Vec<Opinions>, Stopped> {
        if self.recipe.judges.is_empty() {
            return Ok(trials.iter().map(|_| Opinions::default()).collect());
        }
        let evidence = evidence();
        let logged_answer = self.event.answer();
        let case = Case {
            question,
            evidence: &evidence,
            logged_answer: &logged_answer,
        };
        let mut asked = Vec::with_capacity(trials.len());
        for trial in trials {
            asked.push(self.opinions(case, trial, &trials[trial.repeat as usize]));
        }
        join_all(asked).await.into_iter().collect()
    }

    async fn opinions(
        &self,
        case: Case<'_>,
        trial: &Trial<'_>,
        control: &Trial<'_>,
    ) -> Result<Opinions, Stopped> {
        let (mut judged, mut graded) = (Vec::new(), Vec::new());
        for judge in &self.recipe.judges {
            match judge.kind {
                JudgeKind::Pairwise => judged.push(self.judge(judge, case, trial, control)),
                _ => graded.push(self.grade(judge, case, trial)),
            }
        }
        let (judged, graded) = join(join_all(judged), join_all(graded)).await;
        Ok(Opinions {
            judged: judged.into_iter().collect::<Result<_, _>>()?,
            graded: graded.into_iter().collect::<Result<_, _>>()?,
        })
    }

    /// The planted pair, if its probe goes with this trial.
    pub(super) fn planted_for(&self, trial: &Trial) -> Option<&PlantedPair> {
        self.planted
            .filter(|_| trial.arm.is_control() && trial.repeat == 0)
    }

    pub(super) fn trial_label<'l>(
        &'l self,
        judge: &Judge,
        trial: &Trial<'l>,
        shown: Shown,
    ) -> Label<'l> {
        let name = judge.name.clone();
        self.label(
            Some(trial.arm),
            trial.repeat,
            Purpose::Judge { name, shown },
        )
    }

    pub(super) fn probe_label(&self, judge: &Judge, shown: Shown) -> Label<'_> {
        let name = judge.name.clone();
        self.label(None, 0, Purpose::Probe { name, shown })
    }

    async fn judge(
        &self,
        judge: &Judge,
        case: Case<'_>,
        trial: &Trial<'_>,
        control: &Trial<'_>,
    ) -> Result<(String, Judged), Stopped> {
        let probe = self.planted_for(trial).map(|pair| {
            let comparison = Comparison {
                question: case.question,
                evidence: case.evidence,
                with_live: None,
                ours: &pair.intact,
                theirs: &pair.faulty,
            };
            // Boxed, so that the many trials with no probe do not carry its size.
            Box::pin(
                self.caller
                    .compare(judge, comparison, |shown| self.probe_label(judge, shown)),
            )
        });
        let orders = self.orders(judge, case, trial, control);
        let (orders, probe) = join(orders, OptionFuture::from(probe)).await;
        let ((orders, receipt), (probe, of_probe)) = (orders?, probe.transpose()?.unzip());
        let judged = Judged {
            orders,
            probe,
            cost_usd: receipt.cost_usd,
            probe_cost_usd: of_probe.as_ref().and_then(|own| own.cost_usd),
            served_models: of_probe
                .into_iter()
                .fold(receipt, Receipt::and)
                .served_models,
        };
        Ok((judge.name.clone(), judged))
    }

    async fn orders(
        &self,
        judge: &Judge,
        case: Case<'_>,
        trial: &Trial<'_>,
        control: &Trial<'_>,
    ) -> Result<(Orders, Receipt), Stopped> {
        if trial.arm.is_control() && self.recipe.comparison.is_some() {
            // A baseline is its own log.
            let [first, second] = [(); 2].map(|()| Score::NotApplicable);
            return Ok((Orders { first, second }, Receipt::empty()));
        }
        let meets_control = !trial.arm.is_control() && judge.against == Against::Control;
        let rival = meets_control.then_some(&control.played);
        let theirs = rival.map_or(Some(case.logged_answer), |rival| rival.answer.as_deref());
        let (ours, theirs) = match (trial.played.answer.as_deref(), theirs) {
            (Some(ours), Some(theirs)) => (ours, theirs),
            (Some(_), None) => return Ok(unscored("its control failed")),
            (None, _) => return Ok(unscored(trial.played.failure())),
        };
        let with_live =
            live::with_live_results(case.evidence, rival.into_iter().chain([&trial.played]));
        let comparison = Comparison {
            question: case.question,
            evidence: case.evidence,
            with_live: with_live.as_deref(),
            ours,
            theirs,
        };
        let label = |shown| self.trial_label(judge, trial, shown);
        self.caller.compare(judge, comparison, label).await
    }
}

impl Caller<'_> {
    /// Asks in both orders.
    pub async fn compare<'l>(
        &self,
        judge: &Judge,
        comparison: Comparison<'_>,
        label: impl Fn(Shown) -> Label<'l>,
    ) -> Result<(Orders, Receipt), Stopped> {
        let Comparison {
            question,
            evidence,
            with_live,
            ours,
            theirs,
        } = comparison;
        let ask = |answer_a, answer_b, shown| {
            let pair = Pair {
                question,
                evidence: with_live.unwrap_or(evidence),
                answer_a,
                answer_b,
            };
            let request = judge.instructions().pairwise(&pair, with_live.is_some());
            self.ask_instrument(&judge.model, request, label(shown), read_verdict)
        };
        let (first, second) = (
            ask(ours, theirs, Shown::First),
            ask(theirs, ours, Shown::Second),
        );
        let (first, second) = join(first, second).await;
        let ((first, receipt), (second, other)) = (first?, second?);
        let orders = Orders {
            first: first.map_or_else(Score::Unscored, |it| Score::Value(it.score_for_a())),
            second: second.map_or_else(Score::Unscored, |it| Score::Value(1.0 - it.score_for_a())),
        };
        Ok((orders, receipt.and(other)))
    }
}

/// What the logged model had to answer from, as a judge reads it.
pub fn evidence_for_judges(event: &Event, pattern: Option<&Regex>) -> String {
    write_passages(logged_evidence(event, pattern).iter())
}

/// Each passage under its source.
pub fn write_passages<'a>(passages: impl Iterator<Item = &'a Passage>) -> String {
    passages
        .map(|passage| format!("[{}]\n{}", passage.source, passage.text))
        .collect::<Vec<_>>()
        .join("\n\n")
}

fn unscored(reason: &str) -> (Orders, Receipt) {
    let [first, second] = [(); 2].map(|()| Score::Unscored(reason.to_owned()));
    (Orders { first, second }, Receipt::empty())
}
