//! A dry run over the sample. It builds every trial's first request, so that mistakes show up
//! before money is spent.

pub(crate) mod arm;
mod instruments;

use std::collections::{BTreeSet, HashSet};

use reenact_events::{Event, seeded};
use reenact_judges::FactSet;
use reenact_variants::{event_chars, logged_evidence};
use reenact_wire::{Message, Params, Role, check_reply_schema};

use self::arm::{ArmSurvey, check_token_limit, is_gradable};
use self::instruments::JudgeWorkload;
use crate::bound::why_unbounded;
use crate::error::Error;
use crate::estimate::{Estimate, Sizes};
use crate::resolve::arguments;
use crate::resolve::arm::Arm;
use crate::resolve::changes::redaction_parts;
use crate::resolve::judge::expected_text;
use crate::resolve::model::Model;
use crate::trial_plan::{LeftOut, TrialPlan, reference_text};

const PILOT_EVENTS: usize = 20;
/// Used for a comparison's estimates, since its logs need not name a model.
const JUDGED_CHARS_PER_TOKEN: f64 = 4.0;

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
    /// Whether any replayed event lists chunks that an answer could cite.
    pub has_retrieved: bool,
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
    pub fn new(plan: &TrialPlan) -> Self {
        let arm = |arm: &Arm| {
            let redact = (arm.changes.redact.as_deref()).filter(|_| !plan.is_combination(arm));
            ArmSurvey {
                never_redacted: redact.into_iter().flat_map(redaction_parts).collect(),
                ..ArmSurvey::default()
            }
        };
        Self {
            arms: plan.arms.iter().map(arm).collect(),
            judges: vec![Estimate::default(); plan.judges.len()],
            ..Self::default()
        }
    }

    /// Adds the event at `position` in the sample. `place` gives its file and line for errors.
    pub fn add(
        &mut self,
        plan: &TrialPlan,
        position: usize,
        event: &Event,
        place: &dyn Fn() -> String,
    ) -> Result<(), Error> {
        let refuse = |message: String| Error::bad_input(format!("{}: {message}", place()));
        check_tools(event).map_err(refuse)?;
        let Some(logged) = plan.logged_model(event) else {
            return Err(refuse(
                "the event has no `model`, so it has no control; add the model that answered it"
                    .into(),
            ));
        };
        let sizes = Sizes::of(event, logged.chars_per_token);
        let mut trials = 0;
        let mut control = None;
        let setups = plan.setups(event, &plan.arms);
        if plan.crossing.is_some() && setups.last().is_some_and(Result::is_ok) {
            self.shared_models.extend(event.model.clone());
        }
        for (index, (arm, setup)) in plan.arms.iter().zip(setups).enumerate() {
            let survey = &mut self.arms[index];
            let setup = match setup {
                Ok(setup) => setup,
                Err(LeftOut::NotSelected) => continue,
                Err(LeftOut::Logged) => {
                    survey.add_event(event, is_gradable(event));
                    trials += 1;
                    continue;
                }
                Err(reason) => {
                    survey.is_same_model |= matches!(reason, LeftOut::SameModel);
                    *survey.unchanged.entry(reason.to_string()).or_default() += 1;
                    continue;
                }
            };
            let in_arm = |why: String| format!("{}: in arm `{}`, {why}", place(), arm.name);
            let context = (survey.add_trial(plan, arm, event, &setup, &sizes))
                .map_err(|why| Error::bad_input(in_arm(why)))?;
            let (model, scenario) = (&setup.model, &setup.scenario);
            let kind = (model.name.clone(), !scenario.tools.is_empty());
            survey.first_events.entry(kind).or_insert(position);
            if let Some(control) = &control {
                survey.as_control += u64::from(setup.is_same_as(control, plan.replay.tools));
            }
            if let Err(why) = check_reply_schema(&scenario.params, model.provider.api) {
                self.refused.get_or_insert_with(|| in_arm(why.to_string()));
            }
            self.add_bound(model, &scenario.params, event);
            self.request_chars += context * 4 * u64::from(plan.repeats);
            trials += u64::from(plan.repeats);
            if arm.is_control {
                control = Some(setup);
            }
        }
        self.add_instruments(plan, event, &sizes, trials, position < PILOT_EVENTS)
            .map_err(refuse)?;
        self.has_retrieved |= event.retrieved.is_some();
        self.add_facts(plan, position, event);
        self.add_opening(event);
        self.add_tools(plan, event);
        self.add_pattern(plan, event);
        Ok(())
    }

    /// Adds a comparison's pair of events. Only the instruments make calls for them.
    pub fn add_logged(
        &mut self,
        plan: &TrialPlan,
        position: usize,
        event: &Event,
        candidate: Option<&Event>,
    ) -> Result<(), String> {
        for arm in &mut self.arms {
            arm.add_event(event, candidate.into_iter().chain([event]).any(is_gradable));
        }
        for event in candidate.into_iter().chain([event]) {
            self.request_chars += event_chars(event);
            self.add_tools(plan, event);
            self.add_pattern(plan, event);
        }
        self.add_facts(plan, position, event);
        if !event.has_answer() {
            return Ok(());
        }
        self.add_opening(event);
        let sizes = Sizes::of(event, JUDGED_CHARS_PER_TOKEN);
        let trials = 1 + u64::from(candidate.is_some());
        self.add_instruments(plan, event, &sizes, trials, position < PILOT_EVENTS)
    }

    fn add_tools(&mut self, plan: &TrialPlan, event: &Event) {
        if self.unknown_argument(plan).is_some() {
            arguments::add_names(event, &mut self.argument_names);
        }
        // A compared log may hold calls without their tools' schemas.
        let called = event.steps().iter().flat_map(Message::tool_calls);
        let called = called.chain(event.last_calls()).map(|call| &call.name);
        for name in event.tools.iter().map(|tool| &tool.name).chain(called) {
            if !self.tool_names.contains(name) {
                self.tool_names.insert(name.clone());
            }
        }
    }

    fn add_pattern(&mut self, plan: &TrialPlan, event: &Event) {
        if let Some(pattern) = &plan.evidence_pattern {
            self.pattern_matches += u64::from(pattern.is_match(&event.question().text()));
        }
    }

    /// An entry of `[actions] ignore` that no event so far has.
    pub fn unknown_argument<'a>(&self, plan: &'a TrialPlan) -> Option<&'a String> {
        let mut entries = plan.actions.iter().flat_map(|actions| &actions.ignore);
        entries.find(|entry| !self.argument_names.contains(*entry))
    }

    fn add_bound(&mut self, model: &Model, params: &Params, event: &Event) {
        if self.unbounded.is_none() {
            self.unbounded = why_unbounded(model, params, &[event.prompt(), event.steps()]);
        }
    }

    fn add_instruments(
        &mut self,
        plan: &TrialPlan,
        event: &Event,
        sizes: &Sizes,
        trials: u64,
        is_probed: bool,
    ) -> Result<(), String> {
        if let Some(model) = plan
            .extractor
            .as_ref()
            .filter(|_| !plan.given_facts.contains_key(&event.id) && !event.ends_in_call())
        {
            self.extractions
                .add(Estimate::instrument(model, sizes.answer), 1);
        }
        if plan.judges.is_empty() {
            return Ok(());
        }
        let evidence = logged_evidence(event, plan.evidence_pattern.as_ref());
        let evidence_chars: u64 = evidence
            .iter()
            .map(|passage| passage.text.len() as u64)
            .sum();
        let question_chars = plan.question(event).len() as u64;
        let workload = JudgeWorkload {
            question: sizes.tokens(question_chars),
            with_evidence: sizes.tokens((evidence_chars + question_chars).min(event_chars(event))),
            expected: expected_text(event).map(|text| sizes.tokens(text.len() as u64)),
            answer: sizes.answer,
            trials,
            repeats: plan.repeats.into(),
            is_probed,
            unpaired: plan.has_logged_baseline().into(),
        };
        self.events_with_expected += u64::from(workload.expected.is_some());
        for judge in &plan.judges {
            self.add_bound(&judge.model, &judge.model.instrument_params(), event);
        }
        for (judge, estimate) in plan.judges.iter().zip(&mut self.judges) {
            let tokens = judge.input_tokens(&workload, sizes);
            check_token_limit(&judge.model, tokens)
                .map_err(|why| format!("for judge `{}`, {why}", judge.name))?;
            judge.add_calls(estimate, &workload, tokens);
        }
        Ok(())
    }

    fn add_facts(&mut self, plan: &TrialPlan, position: usize, event: &Event) {
        let is_ideograph = |letter| ('\u{3040}'..='\u{9fff}').contains(&letter);
        let answer = event.statement();
        self.ideographic_answers += u64::from(!answer.is_ascii() && answer.contains(is_ideograph));
        let given = plan.given_facts.get(&event.id);
        let wants_pilot = self.pilot_preferred.len() < PILOT_EVENTS;
        if given.is_none() && !wants_pilot {
            return;
        }
        let (text, question) = (reference_text(event).1, plan.question(event));
        let facts = match given {
            Some(spans) => FactSet::new(&plan.reader, spans, &text, &question),
            None => FactSet::by_rules(&plan.reader, &text, &question),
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
        let mut pilot = [&self.pilot_preferred[..], &self.pilot_others].concat();
        pilot.truncate(PILOT_EVENTS);
        pilot.sort_unstable();
        pilot
    }

    pub fn total(&self) -> Estimate {
        let mut total = self.extractions;
        let replays = self.arms.iter().map(|arm| &arm.replays);
        for &estimate in replays.chain(&self.judges) {
            total.add(estimate, 1);
        }
        total
    }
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
