//! A dry run over the sample. It builds every trial's first request, so that mistakes show up
//! before money is spent.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use reenact_events::{Event, seeded};
use reenact_judges::FactSet;
use reenact_variants::{Redact, event_chars, logged_evidence};
use reenact_wire::{
    Adjustment, Message, Params, Role, check_reply_schema, check_request, dropped_params,
    rewritten_params,
};

use crate::bound::why_unbounded;
use crate::error::Error;
use crate::estimate::{Estimate, Sizes};
use crate::resolve::arm::Arm;
use crate::resolve::judge::{Workload, expected};
use crate::resolve::model::Model;
use crate::resolve::{ablation, arguments};
use crate::trial_plan::{LeftOut, Setup, TrialPlan, reference};

const PILOT_EVENTS: usize = 20;
/// Used for a comparison's estimates, since its logs need not name a model.
const JUDGED_CHARS_PER_TOKEN: f64 = 4.0;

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

#[derive(Debug, Default)]
pub struct Survey {
    pub arms: Vec<ArmSurvey>,
    pub judges: Vec<Estimate>,
    pub extractions: Estimate,
    /// The pilot prefers unflagged events with facts, and is filled up with others.
    pilot_preferred: Vec<usize>,
    pilot_others: Vec<usize>,
    pub tool_names: BTreeSet<String>,
    /// Collected only until every entry of `[actions] ignore` has been seen.
    pub argument_names: BTreeSet<String>,
    /// The logged models of the events that attribution's factors share.
    pub shared_models: BTreeSet<String>,
    /// Why some call could cost any amount.
    pub unbounded: Option<String>,
    /// Why a provider would refuse some request, with the event's line.
    pub refused: Option<String>,
    pub pattern_matches: u64,
    /// Logged answers in Chinese or Japanese.
    pub ideographic_answers: u64,
    /// Hashes of the first exchange of each event that names no conversation.
    openings: HashSet<u64>,
    /// Events whose first exchange repeats an earlier event's.
    pub repeated_openings: u64,
    pub events_with_given_facts: u64,
    /// Counted only where there are judges.
    pub events_with_expected: u64,
    /// Facts from the facts file that their event's reference does not state.
    pub given_facts_not_found: u64,
    /// The total size of the trials' requests, which limits how many events a run holds at once.
    pub request_chars: u64,
}

impl Survey {
    pub fn new(recipe: &TrialPlan) -> Self {
        let arm = |arm: &Arm| {
            let redact = (arm.changes.redact.as_deref()).filter(|_| !recipe.is_combination(arm));
            ArmSurvey {
                never_redacted: redact.into_iter().flat_map(ablation::parts).collect(),
                ..ArmSurvey::default()
            }
        };
        Self {
            arms: recipe.arms.iter().map(arm).collect(),
            judges: vec![Estimate::default(); recipe.judges.len()],
            ..Self::default()
        }
    }

    /// Adds the event at `position` in the sample. `place` gives its file and line for errors.
    pub fn add(
        &mut self,
        recipe: &TrialPlan,
        position: usize,
        event: &Event,
        place: &dyn Fn() -> String,
    ) -> Result<(), Error> {
        let refuse = |message: String| Error::bad_input(format!("{}: {message}", place()));
        check_tools(event).map_err(refuse)?;
        let Some(logged) = recipe.logged_model(event) else {
            return Err(refuse(
                "the event has no `model`, so it has no control; add the model that answered it"
                    .into(),
            ));
        };
        let sizes = Sizes::of(event, logged.chars_per_token);
        let mut trials = 0;
        let mut control = None;
        let setups = recipe.setups(event, &recipe.arms);
        if recipe.crossing.is_some() && setups.last().is_some_and(Result::is_ok) {
            self.shared_models.extend(event.model.clone());
        }
        for (index, (arm, setup)) in recipe.arms.iter().zip(setups).enumerate() {
            match setup {
                Ok(setup) => {
                    self.add_trial(recipe, index, event, &setup, &sizes)
                        .map_err(|why| refuse(in_arm(arm, &why)))?;
                    let (model, scenario) = (&setup.model, &setup.scenario);
                    let kind = (model.name.clone(), !scenario.tools.is_empty());
                    self.arms[index]
                        .first_events
                        .entry(kind)
                        .or_insert(position);
                    if let Err(why) = check_reply_schema(&scenario.params, model.provider.api) {
                        (self.refused).get_or_insert_with(|| {
                            format!("{}: {}", place(), in_arm(arm, &why.to_string()))
                        });
                    }
                    trials += u64::from(recipe.repeats);
                    match &control {
                        Some(control) => {
                            self.arms[index].as_control +=
                                u64::from(setup.is_same_as(control, recipe.replay.tools))
                        }
                        None => control = Some(setup),
                    }
                }
                Err(LeftOut::NotSelected) => {}
                Err(reason) => {
                    self.arms[index].is_same_model |= matches!(reason, LeftOut::SameModel);
                    *self.arms[index]
                        .unchanged
                        .entry(reason.to_string())
                        .or_default() += 1;
                }
            }
        }
        self.add_instruments(recipe, event, &sizes, trials, position < PILOT_EVENTS)
            .map_err(refuse)?;
        self.add_facts(recipe, position, event);
        self.add_opening(event);
        if self.unknown_argument(recipe).is_some() {
            arguments::add_names(event, &mut self.argument_names);
        }
        for tool in &event.tools {
            if !self.tool_names.contains(&tool.name) {
                self.tool_names.insert(tool.name.clone());
            }
        }
        self.add_pattern(recipe, event);
        Ok(())
    }

    /// Adds a comparison's pair of events. Only the instruments make calls for them.
    pub fn add_logged(
        &mut self,
        recipe: &TrialPlan,
        position: usize,
        event: &Event,
        twin: Option<&Event>,
    ) -> Result<(), String> {
        for arm in &mut self.arms {
            arm.events += 1;
            arm.gradable += u64::from(twin.into_iter().chain([event]).any(is_gradable));
            arm.conversations.insert(conversation_hash(event));
        }
        for event in twin.into_iter().chain([event]) {
            self.request_chars += event_chars(event);
            self.add_pattern(recipe, event);
        }
        self.add_facts(recipe, position, event);
        if !event.has_answer() {
            return Ok(());
        }
        self.add_opening(event);
        let sizes = Sizes::of(event, JUDGED_CHARS_PER_TOKEN);
        let trials = 1 + u64::from(twin.is_some());
        self.add_instruments(recipe, event, &sizes, trials, position < PILOT_EVENTS)
    }

    fn add_pattern(&mut self, recipe: &TrialPlan, event: &Event) {
        if let Some(pattern) = &recipe.evidence_pattern {
            self.pattern_matches += u64::from(pattern.is_match(&event.question().text()));
        }
    }

    /// An entry of `[actions] ignore` that no event so far has.
    pub fn unknown_argument<'a>(&self, recipe: &'a TrialPlan) -> Option<&'a String> {
        let mut entries = recipe.actions.iter().flat_map(|it| &it.ignore);
        entries.find(|entry| !self.argument_names.contains(*entry))
    }

    fn add_trial(
        &mut self,
        recipe: &TrialPlan,
        index: usize,
        event: &Event,
        setup: &Setup,
        sizes: &Sizes,
    ) -> Result<(), String> {
        let Setup {
            model,
            scenario,
            adjusted,
            provider_run,
        } = setup;
        check_request(&setup.request(), model.provider.api).map_err(|error| error.to_string())?;
        let declared = recipe.arms[index].changes.params.as_ref();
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
        self.add_bound(model, &scenario.params, event);
        self.request_chars += context * 4 * u64::from(recipe.repeats);

        let arm = &mut self.arms[index];
        arm.events += 1;
        arm.gradable += u64::from(is_gradable(event));
        (arm.never_redacted).retain(|(_, part)| !recipe.redacts(event, &recipe.arms[index], part));
        arm.conversations.insert(conversation_hash(event));
        let dropped = dropped_params(&scenario.params, &model.dialect).into_iter();
        let removed = event.params.keys().filter(|key| {
            model
                .overrides
                .get(*key)
                .is_some_and(|value| value.is_null())
        });
        let changed = |setting, sent_as| Adjustment { setting, sent_as };
        let rewritten = rewritten_params(&scenario.params, &model.dialect).into_iter();
        let all = (dropped
            .chain(removed.cloned())
            .map(|key| changed(key, None)))
        .chain(rewritten.map(|key| {
            changed(
                key,
                Some("a schema with closed objects and its bounds in words".into()),
            )
        }))
        .chain(adjusted.iter().cloned());
        arm.adjusted.extend(all.map(|it| (it, model.id.clone())));
        arm.provider_run.extend(provider_run.iter().cloned());
        arm.overflowing += u64::from(model.context_tokens.is_some_and(|most| context > most));
        let padding_chars = scenario
            .padded
            .as_ref()
            .map_or(0, |padded| sizes.chars(padded.tokens));
        arm.most_padding_chars = arm.most_padding_chars.max(padding_chars);
        arm.replays.add(
            Estimate::replay(setup, &sizes, opening),
            recipe.repeats.into(),
        );
        Ok(())
    }

    fn add_bound(&mut self, model: &Model, params: &Params, event: &Event) {
        if self.unbounded.is_none() {
            self.unbounded = why_unbounded(model, params, &[event.prompt(), event.steps()]);
        }
    }

    fn add_instruments(
        &mut self,
        recipe: &TrialPlan,
        event: &Event,
        sizes: &Sizes,
        trials: u64,
        is_probed: bool,
    ) -> Result<(), String> {
        if let Some(model) = recipe
            .extractor
            .as_ref()
            .filter(|_| !recipe.given_facts.contains_key(&event.id) && !event.ends_in_call())
        {
            self.extractions
                .add(Estimate::instrument(model, sizes.answer), 1);
        }
        if recipe.judges.is_empty() {
            return Ok(());
        }
        let evidence = logged_evidence(event, recipe.evidence_pattern.as_ref());
        let evidence_chars: u64 = evidence
            .iter()
            .map(|passage| passage.text.len() as u64)
            .sum();
        let question_chars = recipe.question(event).len() as u64;
        let workload = Workload {
            question: sizes.tokens(question_chars),
            with_evidence: sizes.tokens((evidence_chars + question_chars).min(event_chars(event))),
            expected: expected(event).map(|text| sizes.tokens(text.len() as u64)),
            answer: sizes.answer,
            trials,
            repeats: recipe.repeats.into(),
            is_probed,
            unpaired: recipe.comparison.is_some().into(),
        };
        self.events_with_expected += u64::from(workload.expected.is_some());
        for judge in &recipe.judges {
            self.add_bound(&judge.model, &judge.model.instrument_params(), event);
        }
        for (judge, estimate) in recipe.judges.iter().zip(&mut self.judges) {
            let tokens = judge.input_tokens(&workload, sizes);
            check_token_limit(&judge.model, tokens)
                .map_err(|why| format!("for judge `{}`, {why}", judge.name))?;
            judge.add_calls(estimate, &workload, tokens);
        }
        Ok(())
    }

    fn add_facts(&mut self, recipe: &TrialPlan, position: usize, event: &Event) {
        let is_ideograph = |letter| ('\u{3040}'..='\u{9fff}').contains(&letter);
        self.ideographic_answers += u64::from(event.statement().contains(is_ideograph));
        let given = recipe.given_facts.get(&event.id);
        let wants_pilot = self.pilot_preferred.len() < PILOT_EVENTS;
        if given.is_none() && !wants_pilot {
            return;
        }
        let (text, question) = (reference(event).1, recipe.question(event));
        let facts = match given {
            Some(spans) => FactSet::new(&recipe.reader, spans, &text, &question),
            None => FactSet::by_rules(&recipe.reader, &text, &question),
        };
        if given.is_some() {
            self.events_with_given_facts += 1;
            self.given_facts_not_found += u64::from(facts.invented);
        }
        if wants_pilot && !event.is_flagged() && (!facts.is_empty() || event.ends_in_call()) {
            self.pilot_preferred.push(position);
        } else if self.pilot_others.len() < PILOT_EVENTS {
            self.pilot_others.push(position);
        }
    }

    fn add_opening(&mut self, event: &Event) {
        if event.conversation.is_some() {
            return;
        }
        let turn = event
            .prompt()
            .iter()
            .chain(event.steps())
            .filter(|message| message.tool_calls().next().is_none());
        let first = |role| {
            turn.clone()
                .find(|message| message.role == role)
                .map(Message::text)
        };
        let (question, answer) = (
            first(Role::User).unwrap_or_default(),
            first(Role::Assistant).unwrap_or_else(|| event.answer()),
        );
        self.repeated_openings +=
            u64::from(!self.openings.insert(seeded(0, &[&question, &answer])));
    }

    /// The pilot's positions in the sample, ascending.
    pub fn pilot(&self) -> Vec<usize> {
        let mut pilot: Vec<_> = self
            .pilot_preferred
            .iter()
            .chain(&self.pilot_others)
            .take(PILOT_EVENTS)
            .copied()
            .collect();
        pilot.sort_unstable();
        pilot
    }

    pub fn total(&self) -> Estimate {
        let mut total = self.extractions;
        for estimate in self
            .arms
            .iter()
            .map(|arm| arm.replays)
            .chain(self.judges.iter().copied())
        {
            total.add(estimate, 1);
        }
        total
    }
}

/// Equal for all turns of a conversation. An event that names none counts as its own conversation.
pub fn conversation_hash(event: &Event) -> u64 {
    match &event.conversation {
        Some(conversation) => seeded(0, &[conversation]),
        None => seeded(1, &[&event.id]),
    }
}

fn is_gradable(event: &Event) -> bool {
    !event.ends_in_call() && (event.expected.is_some() || event.answerable == Some(false))
}

fn in_arm(arm: &Arm, why: &str) -> String {
    format!("in arm `{}`, {why}", arm.name)
}

fn check_tools(event: &Event) -> Result<(), String> {
    match event.undeclared_tools().first() {
        Some(tool) => Err(format!(
            "the event calls tool `{tool}`, which its `tools` do not define, so a replay could not offer it; \
             add the tool's schema to the event"
        )),
        None => Ok(()),
    }
}

fn check_token_limit(model: &Model, tokens: u64) -> Result<(), String> {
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
