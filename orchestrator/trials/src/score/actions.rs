//! Scores a trial's tool calls against the logged ones.

use reenact_judges::{CallMatch, match_calls};
use reenact_records::{ACTIONS, ActionCounts, FIDELITY, Outcome, Score};
use reenact_variants::Mode;
use reenact_wire::{Message, ToolCall};

use super::scorer::{Answers, Scorer, Scoring, done};
use crate::event_run::{EventRun, Scored, Trial};

/// Gives the `actions` score, which is also the fidelity of a turn that ends in calls.
pub struct Actions;

impl Scorer for Actions {
    fn score<'a>(&self, answers: &'a Answers<'a>, scored: &'a mut Scored) -> Scoring<'a> {
        for (trial, row) in answers.trials.iter().zip(&mut scored.rows) {
            let Some((value, counts)) = answers.run.actions(trial) else {
                continue;
            };
            if answers.logs.is_none() && trial.arm.is_control && answers.run.event.ends_in_call() {
                row.scores.insert(FIDELITY.to_owned(), value.clone());
                row.fidelity_by_actions = matches!(value, Score::Value(_));
            }
            row.scores.insert(ACTIONS.to_owned(), value);
            row.actions = counts;
        }
        done()
    }
}

impl EventRun<'_> {
    /// Whether `[actions] tools` includes this tool.
    pub(crate) fn scores_tool(&self, tool: &str) -> bool {
        let tools = (self.plan.actions.as_ref()).and_then(|actions| actions.tools.as_ref());
        tools.is_none_or(|tools| tools.iter().any(|listed| listed == tool))
    }

    /// Whether a trial's calls differ from the `other`'s, or else from the logged ones. It is `None`
    /// where calls are not scored.
    pub(crate) fn calls_differ(&self, trial: &Trial, other: Option<&Trial>) -> Option<bool> {
        let matched = match other {
            Some(other) => self.match_calls(other.replayed.made.iter(), trial)?,
            None => self.match_calls(self.logged_calls(), trial)?,
        };
        let ends_in_calls = |trial: &Trial| trial.replayed.outcome == Outcome::Called;
        Some(
            matched.wrong_arguments + matched.missing + matched.extra > 0
                || ends_in_calls(trial) != other.map_or(self.event.ends_in_call(), ends_in_calls),
        )
    }

    fn actions(&self, trial: &Trial) -> Option<(Score, Option<ActionCounts>)> {
        let matched = self.match_calls(self.logged_calls(), trial)?;
        let (event, replayed) = (self.event, &trial.replayed);
        let is_frozen = self.plan.replay.tools == Mode::Frozen;
        let is_known_bad = event.is_flagged() && self.plan.comparison.is_none();
        if is_known_bad || (is_frozen && !event.ends_in_call()) {
            return Some((Score::NotApplicable, None));
        }
        if replayed.answer.is_none() {
            return Some((Score::Unscored(replayed.failure().to_owned()), None));
        }
        let mut counts = ActionCounts::default();
        counts.right = matched.right;
        counts.wrong_arguments = matched.wrong_arguments;
        counts.missing = matched.missing;
        counts.extra = matched.extra;
        let value = matched.f_measure();
        Some((
            value.map_or(Score::NotApplicable, Score::Value),
            Some(counts),
        ))
    }

    /// In frozen mode a replay is given the logged steps, and makes only the last calls.
    fn logged_calls(&self) -> impl Iterator<Item = &ToolCall> {
        let is_frozen = self.plan.replay.tools == Mode::Frozen;
        let steps = if is_frozen { &[] } else { self.event.steps() };
        steps
            .iter()
            .flat_map(Message::tool_calls)
            .chain(self.event.last_calls())
    }

    fn match_calls<'c>(
        &self,
        wanted: impl Iterator<Item = &'c ToolCall>,
        trial: &'c Trial,
    ) -> Option<CallMatch> {
        let rules = self.plan.actions.as_ref()?;
        let matters = |call: &&ToolCall| {
            let is_decoy = self.plan.comparison.is_none()
                && !self.event.tools.iter().any(|tool| tool.name == call.name);
            is_decoy || self.scores_tool(&call.name)
        };
        let made = trial.replayed.made.iter().filter(matters);
        Some(match_calls(wanted.filter(matters), made, &rules.ignore))
    }
}
