//! What to do with any one event: its trials, its judges and its facts.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;

use reenact_events::Event;
use reenact_judges::{Reader, Span};
use reenact_records::Reference;
use reenact_variants::{Changes, Mode, Redact, ReplayContext, Scenario, Unchanged, apply};
use reenact_wire::{
    Accepted, Adjustment, Api, Block, Family, Params, Request, Sampling, Text, fit_params,
    keep_as_logged, merge_params, take_provider_run,
};
use regex::Regex;

use crate::compare::candidate_log::Logs;
use crate::experiment::settings::{ActionSettings, ReplaySettings};
use crate::gates::Gates;
use crate::resolve::arm::Arm;
use crate::resolve::changes::kinds;
use crate::resolve::judge::Judge;
use crate::resolve::live::LiveService;
use crate::resolve::model::{Logged, Model};
use crate::resolve::scorer::CustomScorer;
use crate::resolve::vendor::is_widely_imitated;
use crate::retrieval::RetrievalScorer;

#[derive(Debug)]
pub struct TrialPlan {
    pub seed: u64,
    pub repeats: u32,
    pub replay: ReplaySettings,
    pub live: Vec<Arc<LiveService>>,
    pub evidence_pattern: Option<Regex>,
    /// The control comes first.
    pub arms: Vec<Arm>,
    pub crossing: Option<Factors>,
    /// The model of every sampled event, by its name in the log.
    pub logged: BTreeMap<String, Logged>,
    pub judges: Vec<Judge>,
    pub actions: Option<ActionSettings>,
    pub scorers: Vec<CustomScorer>,
    pub extractor: Option<Arc<Model>>,
    pub given_facts: HashMap<String, Vec<Span>>,
    pub reader: Reader,
    pub retrieval: RetrievalScorer,
    pub gates: Gates,
    /// Set if the arms are two logs, and nothing is replayed.
    pub comparison: Option<Logs>,
    /// Set if grading by `expected` would be unfair to a logged baseline.
    pub ignores_expected: bool,
}

/// One arm's version of an event, ready to replay.
pub struct Setup {
    pub model: Arc<Model>,
    pub scenario: Scenario,
    /// Logged settings that its model is known to refuse.
    pub adjusted: Vec<Adjustment>,
    /// Logged settings that are left out, since they would make the provider run a real tool.
    pub provider_run: Vec<String>,
}

/// Why an arm has no trial of an event.
#[derive(Clone, Copy, Debug)]
pub enum LeftOut {
    NotSelected,
    SameModel,
    /// The arm is the control, and its answer is read from the log.
    Logged,
    Unchanged(Unchanged),
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotSelected => f.write_str("not selected by `where`"),
            Self::SameModel => f.write_str("the control is served by the same model"),
            Self::Logged => f.write_str("its answer is the logged one"),
            Self::Unchanged(reason) => reason.fmt(f),
        }
    }
}

impl TrialPlan {
    pub fn logged_model(&self, event: &Event) -> Option<&Logged> {
        self.logged.get(event.model.as_deref()?)
    }

    /// Whether the first arm's answers are read from a log, as in a comparison.
    pub fn has_logged_baseline(&self) -> bool {
        self.comparison.is_some() || !self.replay.baseline.is_replayed()
    }

    /// What the logged model was given, for a control whose answer is read from the log.
    pub fn logged_scenario(&self, event: &Event) -> Option<Scenario> {
        let logged = (self.logged_model(event)).filter(|logged| logged.control.is_none())?;
        apply(event, &Changes::default(), &self.setting(event, logged)).ok()
    }

    pub fn setup(&self, event: &Event, arm: &Arm) -> Result<Setup, LeftOut> {
        let logged = self
            .logged_model(event)
            .filter(|_| arm.filter.matches(event))
            .ok_or(LeftOut::NotSelected)?;
        self.setup_on(event, arm, logged)
    }

    pub fn setup_on(&self, event: &Event, arm: &Arm, logged: &Logged) -> Result<Setup, LeftOut> {
        let control = logged.control.as_ref();
        let model = arm.model.as_ref().or(control).ok_or(LeftOut::Logged)?;
        let is_control_model = control.is_some_and(|control| model.is_same_as(control));
        if arm.model.is_some() && is_control_model && kinds(&arm.changes).len() == 1 {
            return Err(LeftOut::SameModel);
        }
        let setting = self.setting(event, logged);
        let mut scenario = apply(event, &arm.changes, &setting).map_err(LeftOut::Unchanged)?;
        let params = &mut scenario.params;
        let declared = arm.changes.params.clone().unwrap_or_default();
        let mut provider_run = take_provider_run(params);
        provider_run.retain(|key| !declared.contains_key(key));
        // The variant's settings override those in the model's table.
        *params = merge_params(&model.params(params), &declared);
        let is_swapped = logged.is_stand_in || !is_control_model;
        let adjusted = fit(params, model, is_swapped, &declared);
        let is_logged_provider = !logged.is_stand_in
            && control.is_some_and(|control| model.provider.endpoint == control.provider.endpoint);
        let is_imitation = is_widely_imitated(model.provider.api) && !model.is_openai;
        // Some other makers have a `thinking` too, and the logged model took this one.
        let has_own_thinking = !is_swapped
            && model.provider.api == Api::Bedrock
            && model.dialect.family == Family::Other;
        if is_logged_provider && is_imitation || has_own_thinking {
            keep_as_logged(params);
        }
        if arm.changes.removes_evidence() {
            // Logged reasoning may repeat what was taken out.
            for message in &mut scenario.messages {
                (message.content).retain(|block| !matches!(block, Block::Reasoning(_)));
            }
        }
        Ok(Setup {
            model: model.clone(),
            scenario,
            adjusted,
            provider_run,
        })
    }

    fn setting(&self, event: &Event, logged: &Logged) -> ReplayContext<'_> {
        ReplayContext {
            seed: self.seed,
            mode: self.replay.tools,
            chars_per_token: logged.chars_per_token,
            exact: &self.replay.exact,
            evidence_pattern: self.evidence_pattern.as_ref(),
            has_live_tools: (self.live.iter())
                .any(|service| event.tools.iter().any(|tool| service.serves(&tool.name))),
        }
    }

    /// Whether `part` of an arm's redaction finds anything in the event, or might in a live result.
    pub fn redacts(&self, event: &Event, arm: &Arm, part: &Redact) -> bool {
        let changes = Changes {
            redact: Some(Arc::new(part.clone())),
            trim: None,
            pad: None,
            ..arm.changes.clone()
        };
        (self.logged_model(event))
            .is_some_and(|logged| apply(event, &changes, &self.setting(event, logged)).is_ok())
    }

    pub fn question(&self, event: &Event) -> Text {
        reenact_variants::question(event, self.evidence_pattern.as_ref())
    }
}

/// Adjusts logged settings to what the model accepts. The control keeps its logged settings, except
/// for a pair that its model cannot take together. Settings from the experiment are always sent,
/// and the server decides.
fn fit(params: &mut Params, model: &Model, is_swapped: bool, declared: &Params) -> Vec<Adjustment> {
    let Some(accepted) = model.accepted() else {
        return Vec::new();
    };
    let mut adjusted = match accepted.sampling {
        _ if is_swapped || !declared.is_empty() => {
            fit_params(params, &accepted, model.output_limit(), declared)
        }
        sampling @ Sampling::OneOf => fit_params(
            params,
            &Accepted {
                sampling,
                ..Accepted::default()
            },
            None,
            declared,
        ),
        _ => Vec::new(),
    };
    for own in [&model.overrides, declared] {
        adjusted.retain(|change| {
            !own.contains_key(change.setting.split('.').next().unwrap_or_default())
        });
        *params = merge_params(params, own);
    }
    adjusted
}

impl Setup {
    pub fn is_same_as(&self, other: &Self, mode: Mode) -> bool {
        let (ours, theirs) = (&self.scenario, &other.scenario);
        self.model.is_same_as(&other.model)
            && ours.params == theirs.params
            && ours.tools == theirs.tools
            && ours.messages == theirs.messages
            && (mode == Mode::Frozen || !ours.acts_on_calls())
    }

    /// The replay's first request.
    pub fn request(&self) -> Request {
        Request {
            model: self.model.id.clone(),
            messages: self.scenario.messages.clone(),
            tools: self.scenario.tools.clone(),
            params: self.scenario.params.clone(),
            ..Request::default()
        }
    }
}

/// The text that an event's facts come from.
pub fn reference_text(event: &Event) -> (Reference, Text) {
    match &event.expected {
        Some(_) if event.ends_in_call() => (Reference::Expected, event.statement()),
        Some(expected) => (Reference::Expected, expected.first().into()),
        None if event.is_flagged() => (Reference::Flagged, event.statement()),
        None => (Reference::Logged, event.statement()),
    }
}

/// The indexes of attribution's factors and their combinations among the arms.
#[derive(Debug)]
pub struct Factors {
    pub arms: Vec<usize>,
    /// The combinations are the arms from here on, the one with every factor last.
    pub first_combination: usize,
}
