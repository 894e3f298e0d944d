//! One event's answers, as every scorer gets them.

use std::collections::BTreeMap;

use futures_util::future::BoxFuture;
use reenact_events::Event;
use reenact_judges::{FactSet, Prose, Reading};
use reenact_plan::TrialPlan;

use super::judge_call::Measured;
use crate::event_run::{EventRun, Scored, Stopped, Trial};

/// Gives the scores of one or more instruments, in a replay and in a comparison alike.
pub trait Scorer: Sync {
    /// Adds its scores to the rows, which are in the order of the trials.
    fn score<'a>(&self, answers: &'a Answers<'a>, scored: &'a mut Scored) -> Scoring<'a>;
}

pub type Scoring<'a> = BoxFuture<'a, Result<(), Stopped>>;

/// What a scorer that makes no call returns.
pub fn done<'a>() -> Scoring<'a> {
    Box::pin(std::future::ready(Ok(())))
}

/// One event's trials, with what they are scored against.
pub struct Answers<'a> {
    pub run: &'a EventRun<'a>,
    /// The control's come first, in the order of their repeats.
    pub trials: &'a [Trial<'a>],
    pub question: &'a str,
    /// The text whose facts an answer gets no credit for repeating.
    pub given: &'a Reading<'a>,
    pub facts: &'a Measured<FactSet>,
    /// The text that the facts came from.
    pub reference: &'a Reading<'a>,
    /// Writes out what a judge is shown.
    pub evidence: &'a (dyn Fn() -> String + Sync),
    /// In a comparison, the baseline's event and the candidate's.
    pub logs: Option<[&'a Event; 2]>,
    pub prose: &'a Texts<'a>,
}

/// The question and the answers, each read once as sentences.
pub struct Texts<'a> {
    pub question: Prose<'a>,
    /// In the order of the trials. A failed trial has none.
    pub answers: Vec<Option<Prose<'a>>>,
    pub logged: Prose<'a>,
}

impl<'a> Texts<'a> {
    pub fn read(plan: &TrialPlan, question: &'a str, logged: &'a str, trials: &'a [Trial]) -> Self {
        Self::beside(plan, question, plan.reader.prose(logged), trials)
    }

    /// Reads the answers beside a logged one that is already read. Equal answers are read once.
    pub fn beside(
        plan: &TrialPlan,
        question: &'a str,
        logged: Prose<'a>,
        trials: &'a [Trial],
    ) -> Self {
        let mut read = BTreeMap::from([(logged.text(), logged.clone())]);
        let answers = trials.iter().map(|trial| {
            let text = trial.replayed.answer.as_deref()?;
            let prose = read.entry(text).or_insert_with(|| plan.reader.prose(text));
            Some(prose.clone())
        });
        Self {
            question: plan.reader.question(question),
            answers: answers.collect(),
            logged,
        }
    }
}

impl Answers<'_> {
    /// The index of the trial that this one is compared with. A replay's control has none, since it
    /// is compared with the log.
    pub fn other(&self, at: usize) -> Option<usize> {
        match self.trials[at].arm.is_control {
            true => self.logs.map(|_| self.trials.len() - 1),
            false => Some(self.trials[at].repeat as usize),
        }
    }
}
