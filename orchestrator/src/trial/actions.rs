//! Tool calls as the outcome: their score.

use reenact_analysis::{ActionCounts, Score, TrialRow, score};
use reenact_judges::match_calls;
use reenact_variants::Mode;
use reenact_wire::{Message, ToolCall};

use super::{Trial, Work};

impl Work<'_> {
    /// Whether `[actions] tools` takes this tool in.
    pub(super) fn scores_tool(&self, tool: &str) -> bool {
        let tools = (self.recipe.actions.as_ref()).and_then(|it| it.tools.as_ref());
        tools.is_none_or(|tools| tools.iter().any(|it| it == tool))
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
            is_decoy || self.scores_tool(&call.name)
        };
        let steps = if is_frozen { &[] } else { event.steps() };
        let logged = steps.iter().flat_map(Message::tool_calls);
        let matched = match_calls(
            logged.chain(event.last_calls()).filter(matters),
            played.made.iter().filter(matters),
            &rules.ignore,
        );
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
}
