//! What the survey finds out about one arm.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use reenact_events::Event;
use reenact_variants::Redact;
use reenact_wire::{Adjustment, check_request, dropped_params, lowered_thinking, rewritten_params};
use serde_json::Value;

use crate::estimate::{Estimate, Sizes};
use crate::resolve::arm::Arm;
use crate::resolve::model::Model;
use crate::sample::conversation_hash;
use crate::trial_plan::{Setup, TrialPlan};

#[derive(Debug, Default)]
pub struct ArmSurvey {
    pub events: u64,
    pub conversations: HashSet<u64>,
    /// Events that it selects and cannot change, by reason.
    pub unchanged: BTreeMap<String, u64>,
    /// Events that say what a right answer is.
    pub gradable: u64,
    pub is_same_model: bool,
    /// Settings that are not sent as they were logged, with the model that they were meant for.
    pub adjusted: BTreeSet<(Adjustment, String)>,
    /// Logged settings that would make the provider run a real tool.
    pub provider_run: BTreeSet<String>,
    /// The position of the first event for each model, with tools and without.
    pub first_events: BTreeMap<(String, bool), usize>,
    /// Events that will probably not fit the model's context window.
    pub overflowing: u64,
    pub most_padding_chars: u64,
    /// Events for which it sends just what the control sends.
    pub as_control: u64,
    /// The fields and patterns of its `redact` that none of its events has had so far.
    pub never_redacted: Vec<(String, Redact)>,
    pub replays: Estimate,
}

impl ArmSurvey {
    /// Counts an event that the arm will score.
    pub fn add_event(&mut self, event: &Event, is_gradable: bool) {
        self.events += 1;
        self.gradable += u64::from(is_gradable);
        self.conversations.insert(conversation_hash(event));
    }

    /// Checks the arm's trial of an event, and returns the size of its last request in tokens.
    pub fn add_trial(
        &mut self,
        plan: &TrialPlan,
        arm: &Arm,
        event: &Event,
        setup: &Setup,
        sizes: &Sizes,
    ) -> Result<u64, String> {
        let (model, scenario) = (&setup.model, &setup.scenario);
        check_request(&setup.request(), model.provider.api).map_err(|error| error.to_string())?;
        let declared = arm.changes.params.as_ref();
        if let Some(setting) =
            declared.and_then(|params| dropped_params(params, &model.dialect).pop())
        {
            return Err(format!(
                "`{setting}` cannot be sent to {} on {}, so the variant would test nothing; remove it, or put it under \
                 `extra_body` if this server takes it",
                model.id, model.provider.api
            ));
        }
        let sizes = sizes.in_arm(scenario);
        let opening = sizes.opening(setup);
        let context = opening + sizes.steps + sizes.trailing;
        check_token_limit(model, context)?;

        self.add_event(event, is_gradable(event));
        self.add_adjustments(event, setup);
        (self.never_redacted).retain(|(_, part)| !plan.redacts(event, arm, part));
        self.provider_run.extend(setup.provider_run.iter().cloned());
        self.overflowing += u64::from(model.context_tokens.is_some_and(|most| context > most));
        if let Some(padded) = &scenario.padded {
            self.most_padding_chars = self.most_padding_chars.max(sizes.chars(padded.tokens));
        }
        let estimate = Estimate::replay(setup, &sizes, opening);
        self.replays.add(estimate, plan.repeats.into());
        Ok(context)
    }

    fn add_adjustments(&mut self, event: &Event, setup: &Setup) {
        const REWRITTEN: &str = "a schema with closed objects and its bounds in words";
        let (model, params) = (&setup.model, &setup.scenario.params);
        let is_removed = |key: &&String| model.overrides.get(*key).is_some_and(Value::is_null);
        let removed = event.params.keys().filter(is_removed).cloned();
        let dropped = dropped_params(params, &model.dialect).into_iter();
        let dropped = dropped.chain(removed).map(|key| (key, None));
        let rewritten = rewritten_params(params, &model.dialect).into_iter();
        let rewritten = rewritten.map(|key| (key, Some(REWRITTEN.into())));
        let changed =
            (dropped.chain(rewritten)).map(|(setting, sent_as)| Adjustment { setting, sent_as });
        let changed = changed.chain(lowered_thinking(params, &model.dialect));
        for adjustment in changed.chain(setup.adjusted.iter().cloned()) {
            self.adjusted.insert((adjustment, model.id.clone()));
        }
    }
}

pub fn is_gradable(event: &Event) -> bool {
    !event.ends_in_call() && (event.expected.is_some() || event.answerable == Some(false))
}

pub fn check_token_limit(model: &Model, tokens: u64) -> Result<(), String> {
    let provider = &model.provider;
    match provider
        .limits
        .tokens_per_minute
        .filter(|&limit| tokens > limit.into())
    {
        Some(limit) => Err(format!(
            "a request has about {tokens} tokens, and provider `{}` has tokens_per_minute = {limit}, so it could \
             never be sent; raise the limit or make the request smaller",
            provider.name
        )),
        None => Ok(()),
    }
}
