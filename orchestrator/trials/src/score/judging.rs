//! Asks every judge about each trial. `pairwise` and `single` make the calls.

use std::collections::{BTreeMap, HashSet};

use futures_util::future::{OptionFuture, join, join_all};
use reenact_events::{Event, Expected};
use reenact_plan::{Judge, media_in, other_expected, write_passages};
use reenact_records::{
    Against, GradePair, Graded, JudgeKind, Judged, Orders, Score, SmallProbe, TrialRow,
};
use reenact_runfolder::{Label, Purpose, Shown};
use reenact_variants::logged_evidence;
use reenact_wire::Media;
use regex::Regex;

use super::pairwise::{Compared, Comparison, compare, unasked, unscored};
use super::scorer::{Answers, Scorer, Scoring};
use crate::event_run::{EventRun, PlantedPair, Scored, Stopped, Trial};
use crate::live;

pub struct Judges;

impl Scorer for Judges {
    fn score<'a>(&self, answers: &'a Answers<'a>, scored: &'a mut Scored) -> Scoring<'a> {
        Box::pin(async move {
            let (run, trials) = (answers.run, answers.trials);
            if run.plan.judges.is_empty() {
                return Ok(());
            }
            let (evidence, logged_answer) = ((answers.evidence)(), run.event.answer());
            let is_disputed = answers.logs.and_then(other_expected).is_some();
            let shown = trials
                .iter()
                .flat_map(|trial| [&trial.scenario.messages, &trial.scenario.steps]);
            let mut seen = HashSet::new();
            let media = shown.flat_map(|messages| media_in(messages));
            let media: Vec<Media> = media
                .filter(|media| seen.insert(&media.url))
                .cloned()
                .collect();
            let inputs = JudgeInputs {
                media: &media,
                question: answers.question,
                evidence: &evidence,
                expected: run.event.expected.as_ref().filter(|_| !is_disputed),
                answerable: run.event.answerable.filter(|&answerable| !answerable),
                logged_answer: &logged_answer,
            };
            let mut asked = Vec::with_capacity(trials.len());
            for trial in trials {
                asked.push(run.judge_results(inputs, trial, &trials[trial.repeat as usize]));
            }
            for (judge_results, row) in join_all(asked).await.into_iter().zip(&mut scored.rows) {
                judge_results?.write_to(row);
            }
            if let [baseline, candidates @ ..] = &mut scored.rows[..]
                && run.plan.has_logged_baseline()
            {
                // A baseline is graded in a candidate's pair, since it has none of its own.
                for (name, own) in &mut baseline.judges {
                    let pair = (candidates.iter()).find_map(|row| row.judges.get(name)?.grades);
                    own.grades = pair.map(|grades| GradePair {
                        own: grades.other,
                        other: grades.own,
                    });
                }
            }
            Ok(())
        })
    }
}

/// The judges' results for one trial, by judge name.
struct JudgeResults {
    judged: BTreeMap<String, Judged>,
    graded: BTreeMap<String, (Score, Graded)>,
}

impl JudgeResults {
    fn write_to(self, row: &mut TrialRow) {
        row.judges = self.judged;
        for (name, (score, graded)) in self.graded {
            row.scores.insert(name.clone(), score);
            row.graded.insert(name, graded);
        }
    }
}

/// What every judge of an event may be shown.
#[derive(Clone, Copy)]
pub struct JudgeInputs<'a> {
    pub question: &'a str,
    /// What the logged model had to answer from.
    pub evidence: &'a str,
    pub media: &'a [Media],
    expected: Option<&'a Expected>,
    answerable: Option<bool>,
    logged_answer: &'a str,
}

impl<'a> JudgeInputs<'a> {
    fn between(self, ours: &'a str, theirs: &'a str) -> Comparison<'a> {
        Comparison {
            question: self.question,
            evidence: self.evidence,
            media: self.media,
            with_live: None,
            expected: self.expected,
            answerable: self.answerable,
            ours,
            theirs,
        }
    }
}

impl EventRun<'_> {
    async fn judge_results(
        &self,
        inputs: JudgeInputs<'_>,
        trial: &Trial<'_>,
        control: &Trial<'_>,
    ) -> Result<JudgeResults, Stopped> {
        let (mut judged, mut graded) = (Vec::new(), Vec::new());
        for judge in &self.plan.judges {
            match judge.kind {
                JudgeKind::Pairwise => judged.push(self.judge(judge, inputs, trial, control)),
                _ => graded.push(self.grade(judge, inputs, trial)),
            }
        }
        let (judged, graded) = join(join_all(judged), join_all(graded)).await;
        Ok(JudgeResults {
            judged: judged.into_iter().collect::<Result<_, _>>()?,
            graded: graded.into_iter().collect::<Result<_, _>>()?,
        })
    }

    /// The planted pair, if its probe goes with this trial.
    pub(crate) fn planted_for(&self, trial: &Trial) -> Option<&PlantedPair> {
        self.planted
            .filter(|_| trial.arm.is_control && trial.repeat == 0)
    }

    pub(crate) fn trial_label<'l>(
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

    pub(crate) fn probe_label(&self, judge: &Judge, shown: Shown) -> Label<'_> {
        let name = judge.name.clone();
        self.label(None, 0, Purpose::Probe { name, shown })
    }

    async fn judge(
        &self,
        judge: &Judge,
        inputs: JudgeInputs<'_>,
        trial: &Trial<'_>,
        control: &Trial<'_>,
    ) -> Result<(String, Judged), Stopped> {
        // This is boxed so that the many trials with no probe do not carry its size.
        let probes = self
            .planted_for(trial)
            .map(|pair| Box::pin(self.probe(judge, inputs, pair)));
        let own = self.compare_trial(judge, inputs, trial, control);
        let (own, probes) = join(own, OptionFuture::from(probes)).await;
        let (own, (probe, small_probe)) = (own?, probes.transpose()?.unzip());
        let mut judged = Judged {
            orders: own.orders,
            identical: own.identical,
            grades: own.grades,
            probe: None,
            probe_grades: None,
            small_probe: small_probe.flatten(),
            cost_usd: own.receipt.cost_usd,
            probe_cost_usd: None,
            served_models: own.receipt.served_models.clone(),
        };
        if let Some(probe) = probe {
            (judged.probe, judged.probe_grades) = (Some(probe.orders), probe.grades);
            judged.probe_cost_usd = probe.receipt.cost_usd;
            judged.served_models = own.receipt.and(probe.receipt).served_models;
        }
        Ok((judge.name.clone(), judged))
    }

    /// Compares the intact answer with each of its two faulty copies. The receipt covers both.
    async fn probe(
        &self,
        judge: &Judge,
        inputs: JudgeInputs<'_>,
        pair: &PlantedPair,
    ) -> Result<(Compared, Option<SmallProbe>), Stopped> {
        let ask = |copy| {
            let label = |shown| self.probe_label(judge, shown);
            compare(
                self.replies,
                judge,
                inputs.between(&pair.intact, copy),
                label,
            )
        };
        let small = OptionFuture::from(pair.small.as_ref().map(|(_, copy)| ask(copy)));
        let (obvious, small) = join(ask(&pair.faulty), small).await;
        let (mut obvious, small) = (obvious?, small.transpose()?);
        let Some(((error, _), small)) = pair.small.as_ref().zip(small) else {
            return Ok((obvious, None));
        };
        obvious.receipt = obvious.receipt.and(small.receipt);
        let probe = SmallProbe {
            error: *error,
            scored_lower: matches!(small.orders, Orders { first: Score::Value(first), second: Score::Value(second) } if first + second > 1.0),
            graded_lower: small
                .grades
                .and_then(GradePair::order)
                .is_some_and(|order| order.is_gt()),
        };
        Ok((obvious, Some(probe)))
    }

    async fn compare_trial(
        &self,
        judge: &Judge,
        inputs: JudgeInputs<'_>,
        trial: &Trial<'_>,
        control: &Trial<'_>,
    ) -> Result<Compared, Stopped> {
        if trial.arm.is_control && self.plan.has_logged_baseline() {
            // A baseline is the log, so there is nothing to compare it with.
            return Ok(unasked(Score::NotApplicable));
        }
        let meets_control = !trial.arm.is_control && judge.against == Against::Control;
        let rival = meets_control.then_some(&control.replayed);
        let theirs = rival.map_or(Some(inputs.logged_answer), |rival| rival.answer.as_deref());
        let (ours, theirs) = match (trial.replayed.answer.as_deref(), theirs) {
            (Some(ours), Some(theirs)) => (ours, theirs),
            (Some(_), None) => return Ok(unscored("its control failed")),
            (None, _) => return Ok(unscored(trial.replayed.failure())),
        };
        let is_same = ours == theirs;
        if is_same && meets_control && !self.plan.has_logged_baseline() {
            // The control's own pair grades this very text, and equal calls are bought once.
            let mut graded = Box::pin(self.compare_trial(judge, inputs, control, control)).await?;
            graded.receipt.cost_usd = Some(0.0);
            return Ok(graded.into_tie());
        }
        let with_live =
            live::with_live_results(inputs.evidence, rival.into_iter().chain([&trial.replayed]));
        let comparison = Comparison {
            with_live: with_live.as_deref(),
            ..inputs.between(ours, theirs)
        };
        let label = |shown| self.trial_label(judge, trial, shown);
        // For the same text twice, both orders are one call, which is needed only for its grade.
        let compared = compare(self.replies, judge, comparison, label).await?;
        Ok(if is_same {
            compared.into_tie()
        } else {
            compared
        })
    }
}

/// What the logged model had to answer from, as a judge reads it.
pub fn evidence_for_judges(event: &Event, pattern: Option<&Regex>) -> String {
    write_passages(logged_evidence(event, pattern).iter())
}
