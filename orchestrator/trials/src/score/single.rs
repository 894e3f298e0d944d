//! The judges that score each answer alone: against `expected`, or by its claims' support.

use std::collections::HashSet;

use futures_util::future::{OptionFuture, join, join3};
use reenact_judges::{FactSet, read_grade, read_support};
use reenact_plan::{Judge, expected_text};
use reenact_records::{Graded, GradedProbe, JudgeKind, Score, SmallProbe, grade_of_score};
use reenact_runfolder::{Label, Shown};
use reenact_wire::Reply;

use super::judge_call::{Receipt, ask_instrument};
use super::judging::JudgeInputs;
use crate::event_run::{EventRun, PlantedPair, Stopped, Trial};

const NO_CLAIMS: &str = "it listed no claim in an answer that states facts";

impl EventRun<'_> {
    pub(crate) async fn grade(
        &self,
        judge: &Judge,
        inputs: JudgeInputs<'_>,
        trial: &Trial<'_>,
    ) -> Result<(String, (Score, Graded)), Stopped> {
        let probe = self.planted_for(trial);
        let probe = probe.map(|pair| Box::pin(self.grade_planted(judge, inputs, pair)));
        let own = self.grade_trial(judge, inputs, trial);
        let (own, probe) = join(own, OptionFuture::from(probe)).await;
        let (score, mut receipt) = own?;
        let graded = Graded {
            served_model: receipt.served_models.pop(),
            cost_usd: receipt.cost_usd,
            probe: probe.transpose()?,
        };
        Ok((judge.name.clone(), (score, graded)))
    }

    async fn grade_trial(
        &self,
        judge: &Judge,
        inputs: JudgeInputs<'_>,
        trial: &Trial<'_>,
    ) -> Result<(Score, Receipt), Stopped> {
        let unasked = |score| Ok((score, Receipt::empty()));
        let basis = match (judge.kind, expected_text(self.event)) {
            (JudgeKind::Support, _) => shown_evidence(trial),
            (_, Some(expected)) => expected,
            (_, None) => return unasked(Score::NotApplicable),
        };
        let Some(answer) = trial.replayed.answer.as_deref() else {
            return unasked(Score::Unscored(trial.replayed.failure().to_owned()));
        };
        if judge.kind == JudgeKind::Support && answer.trim().is_empty() {
            return unasked(Score::NotApplicable);
        }
        let label = self.trial_label(judge, trial, Shown::Alone);
        self.ask_alone(judge, inputs, &basis, answer, label).await
    }

    /// The intact answer serves as the expected one, since a pilot event may have none.
    async fn grade_planted(
        &self,
        judge: &Judge,
        inputs: JudgeInputs<'_>,
        pair: &PlantedPair,
    ) -> Result<GradedProbe, Stopped> {
        let basis: &str = match judge.kind {
            JudgeKind::Support => inputs.evidence,
            _ => &pair.intact,
        };
        let ask = |answer, shown| {
            let label = self.probe_label(judge, shown);
            self.ask_alone(judge, inputs, basis, answer, label)
        };
        let (intact, faulty) = (
            ask(&pair.intact, Shown::Alone),
            ask(&pair.faulty, Shown::FaultyAlone),
        );
        let small = pair
            .small
            .as_ref()
            .map(|(_, copy)| ask(copy, Shown::FaultyAlone));
        let (intact, faulty, small) = join3(intact, faulty, OptionFuture::from(small)).await;
        let ((intact, receipt), (faulty, other)) = (intact?, faulty?);
        let (small, of_small) = small.transpose()?.unzip();
        let small = pair.small.as_ref().zip(small).map(|(&(error, _), copy)| {
            let scores = match (&intact, copy) {
                (Score::Value(intact), Score::Value(copy)) => [*intact, copy],
                _ => [0.0; 2],
            };
            let ranks = scores.map(|score| grade_of_score(score, false).rank());
            SmallProbe {
                error,
                scored_lower: scores[1] < scores[0],
                graded_lower: ranks[1] < ranks[0],
            }
        });
        // Otherwise a judge that never finds a claim would never fail.
        let has_facts =
            || !FactSet::by_rules(&self.plan.reader, &pair.intact, inputs.question).is_empty();
        let [intact, faulty] = [intact, faulty].map(|score| match score {
            Score::NotApplicable if has_facts() => Score::Unscored(NO_CLAIMS.to_owned()),
            score => score,
        });
        let Receipt {
            served_models,
            cost_usd,
        } = of_small.into_iter().fold(receipt.and(other), Receipt::and);
        Ok(GradedProbe {
            intact,
            faulty,
            small,
            served_models,
            cost_usd,
        })
    }

    /// `basis` is what the answer is checked against: the evidence, or the expected answer.
    async fn ask_alone(
        &self,
        judge: &Judge,
        inputs: JudgeInputs<'_>,
        basis: &str,
        answer: &str,
        label: Label<'_>,
    ) -> Result<(Score, Receipt), Stopped> {
        let (instructions, model, question) = (judge.instructions(), &judge.model, inputs.question);
        let (request, read): (_, fn(&Reply) -> _) = match judge.kind {
            JudgeKind::Support => (instructions.support(question, basis, answer), read_support),
            _ => (instructions.absolute(question, basis, answer), |reply| {
                read_grade(reply).map(Some)
            }),
        };
        let (value, receipt) =
            ask_instrument(self.replies, model, request, inputs.media, label, read).await?;
        let score = value.map(|value| value.map_or(Score::NotApplicable, Score::Value));
        Ok((score.unwrap_or_else(Score::Unscored), receipt))
    }
}

/// What this trial's model was given or fetched, each text once.
pub fn shown_evidence(trial: &Trial) -> String {
    let texts = trial
        .scenario
        .evidence
        .iter()
        .chain(&trial.replayed.fetched);
    let mut seen = HashSet::new();
    let texts = texts.map(|text| &**text).filter(|text| seen.insert(*text));
    texts.collect::<Vec<&str>>().join("\n\n")
}
