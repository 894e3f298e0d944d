//! Tool calls as the outcome: where the replay of a turn that ends in calls stops, and its score.

use reenact_analysis::{ActionCounts, Score, TrialRow, score};
use reenact_judges::match_calls;
use reenact_variants::{Mode, Source, Tape};
use reenact_wire::{Message, ToolCall};

use super::{Trial, Work};
use crate::plan::Setup;

impl Work<'_> {
    /// Whether this reply takes a turn that ends in calls as far as its log goes. `fetched`
    /// results have been served so far.
    pub(super) fn reaches_end(
        &self,
        setup: &Setup,
        tape: &Tape,
        fetched: usize,
        reply: &Message,
    ) -> bool {
        if !self.event.ends_in_call() {
            return false;
        }
        if self.recipe.replay.tools == Mode::Frozen {
            return true;
        }
        let steps = || setup.scenario.steps.iter().flat_map(Message::tool_calls);
        let is_at_end = fetched >= steps().count();
        let last_results = self.event.ending().iter().flat_map(Message::tool_results);
        let is_spent =
            fetched + reply.tool_calls().count() >= steps().count() + last_results.count();
        let mut tape = tape.clone();
        reply.tool_calls().any(|call| {
            let is_last = self.event.last_calls().any(|it| it.name == call.name);
            // A live tool is never run for the action that ends the turn.
            let is_live = self.live_service(setup, &call.name).is_some()
                && (!is_last || steps().any(|it| it.name == call.name));
            if is_live || tape.answer(call).source != Source::Miss {
                is_last && is_at_end && is_spent
            } else {
                is_last || is_at_end
            }
        })
    }

    /// Adds the `actions` score, which is also the fidelity of a turn that ends in calls.
    pub(super) fn score_actions(&self, trial: &Trial, row: &mut TrialRow) {
        let Some((value, counts)) = self.actions(trial) else {
            return;
        };
        if trial.arm.is_control() && self.event.ends_in_call() {
            row.scores.insert(score::FIDELITY.to_owned(), value.clone());
            row.fidelity_by_actions = matches!(value, Score::Value(_));
        }
        row.scores.insert(score::ACTIONS.to_owned(), value);
        row.actions = counts;
    }

    fn actions(&self, trial: &Trial) -> Option<(Score, Option<ActionCounts>)> {
        let rules = self.recipe.actions.as_ref()?;
        let (event, played) = (self.event, &trial.played);
        let is_frozen = self.recipe.replay.tools == Mode::Frozen;
        if event.is_flagged() || (is_frozen && !event.ends_in_call()) {
            return Some((Score::NotApplicable, None));
        }
        if played.answer.is_none() {
            return Some((Score::Unscored(played.failure().to_owned()), None));
        }
        let matters = |call: &&ToolCall| {
            let is_decoy = !event.tools.iter().any(|tool| tool.name == call.name);
            is_decoy || (rules.tools.as_ref()).is_none_or(|tools| tools.contains(&call.name))
        };
        let steps = if is_frozen { &[] } else { event.steps() };
        let logged = steps.iter().flat_map(Message::tool_calls);
        let matched = match_calls(
            logged.chain(event.last_calls()).filter(matters),
            played.made.iter().filter(matters),
            &rules.ignore,
        );
        let counts = ActionCounts {
            right: matched.right,
            wrong_arguments: matched.wrong_arguments,
            missing: matched.missing,
            extra: matched.extra,
        };
        let value = matched.f_measure();
        Some((
            value.map_or(Score::NotApplicable, Score::Value),
            Some(counts),
        ))
    }
}
