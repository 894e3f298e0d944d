//! The types that replaying and scoring one event share.

use std::collections::BTreeMap;

use reenact_calls::ReplySource;
use reenact_events::Event;
use reenact_judges::{Grade, SmallError};
use reenact_plan::{Arm, EventFacts, TrialPlan};
use reenact_records::{PaddingAim, ROW_FORMAT, Reference, TrialRow};
use reenact_runfolder::{Label, Purpose};
use reenact_variants::Scenario;
use reenact_wire::Text;

use crate::replay_result::ReplayResult;

/// The run is stopping, so this event is left for the next one.
#[derive(Clone, Copy, Debug)]
pub struct Stopped;

/// One event, with the plan for it and the source of its replies.
pub struct EventRun<'a> {
    pub plan: &'a TrialPlan,
    pub replies: &'a dyn ReplySource,
    pub event: &'a Event,
    pub position: usize,
    pub stratum: Option<usize>,
    /// Set for the pilot's events.
    pub planted: Option<&'a PlantedPair>,
}

pub struct Scored {
    pub rows: Vec<TrialRow>,
    pub facts: Option<EventFacts>,
    /// The input for the custom scorers, in the order of the rows.
    pub submissions: Vec<Submission>,
}

pub struct Trial<'a> {
    pub arm: &'a Arm,
    /// The name that was sent.
    pub model: &'a str,
    pub scenario: &'a Scenario,
    pub repeat: u32,
    pub replayed: ReplayResult,
}

impl EventRun<'_> {
    pub(crate) fn row(&self, trial: &Trial, reference: Reference) -> TrialRow {
        let (arm, scenario, replayed) = (trial.arm, trial.scenario, &trial.replayed);
        let padding = arm.changes.pad.as_ref().zip(scenario.padded.as_ref());
        TrialRow {
            format: ROW_FORMAT,
            position: self.position as u64,
            event: self.event.id.clone(),
            conversation: self.event.conversation.clone(),
            stratum: self.stratum,
            labels: self.event.labels.clone(),
            reference,
            arm: arm.name.clone(),
            repeat: trial.repeat,
            outcome: replayed.outcome.clone(),
            model: trial.model.to_owned(),
            served_model: replayed.served_model.clone(),
            calls: replayed.calls.clone(),
            answer_steps: replayed.answer_steps.clone(),
            grade: Grade::Ungraded,
            by_rules: None,
            declines: false,
            unsupported_claims: None,
            scores: BTreeMap::new(),
            judges: BTreeMap::new(),
            graded: BTreeMap::new(),
            facts: Default::default(),
            actions: None,
            fidelity_by_actions: false,
            fields: None,
            retrieval: None,
            breaches: Vec::new(),
            compared: None,
            usage: replayed.usage.clone(),
            tape: replayed.tape,
            padding: padding.map(|(pad, padded)| PaddingAim {
                to_tokens: pad.to_tokens,
                added_tokens: padded.tokens,
                kept_share: Some(padded.kept_share).filter(|&share| share < 1.0),
                trailing: replayed.trailing,
            }),
            answer_chars: replayed
                .answer
                .as_ref()
                .map(|answer| answer.chars().count() as u64),
        }
    }

    pub(crate) fn label<'l>(
        &'l self,
        arm: Option<&'l Arm>,
        repeat: u32,
        purpose: Purpose,
    ) -> Label<'l> {
        Label {
            event: self.event.id.as_str().into(),
            arm: arm.map(|arm| arm.name.as_str().into()),
            repeat,
            purpose,
        }
    }
}

/// A trial as a scorer reads it, or why it has nothing to score.
pub type Submission = Result<ScorerInput, String>;

pub struct ScorerInput {
    pub id: String,
    pub text: String,
}

#[derive(Debug)]
pub struct PlantedPair {
    pub intact: Text,
    /// A copy in which every fact is wrong, or another event's answer.
    pub faulty: Text,
    /// A copy with one small error.
    pub small: Option<(SmallError, Text)>,
}
