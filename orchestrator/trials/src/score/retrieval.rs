//! Scores each answer's citations and abstention, and in a comparison each side's ranking.

use reenact_events::Event;
use reenact_plan::TrialPlan;
use reenact_records::{Outcome, TrialRow};

use super::scorer::{Answers, Scorer, Scoring, done};
use crate::event_run::Scored;

pub struct Retrieval;

impl Scorer for Retrieval {
    fn score<'a>(&self, answers: &'a Answers<'a>, scored: &'a mut Scored) -> Scoring<'a> {
        let (plan, texts) = (answers.run.plan, answers.prose);
        for (at, row) in scored.rows.iter_mut().enumerate() {
            let replayed = &answers.trials[at].replayed;
            let is_declined = |prose| plan.retrieval.declines(prose, &texts.question);
            row.declines = row.outcome == Outcome::Refused
                || row.outcome != Outcome::Called
                    && texts.answers[at].as_ref().is_some_and(is_declined);
            let answer = replayed.answer.as_deref();
            match answers.logs {
                Some(_) if answer.is_none() => {}
                Some(logs) => score_side(plan, logs, at, answer, row),
                None => (plan.retrieval).score(answers.run.event, None, answer, row),
            }
        }
        done()
    }
}

/// Scores one side of a comparison, which may have logged a search and no answer.
pub fn score_side(
    plan: &TrialPlan,
    logs: [&Event; 2],
    side: usize,
    answer: Option<&str>,
    row: &mut TrialRow,
) {
    (plan.retrieval).score(logs[side], Some(logs[1 - side]), answer, row);
}
