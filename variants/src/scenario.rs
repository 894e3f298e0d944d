//! Applies a variant's changes to an event.

use reenact_events::Event;
use reenact_wire::{Message, Params, Text, Tool, merge_params};

use crate::changes::pad::Padding;
use crate::changes::{decoys, prune, system};
use crate::context::Seed;
use crate::cuts::fill_if_empty;
use crate::retrieved::Retrieved;
use crate::{
    Cap, Changes, Cuts, Mode, Padded, Setting, SystemChange, Tape, Unchanged, evidence,
    message_chars, pad_last_result, tool_chars,
};

/// What one arm replays for one event.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// What the first call sends; in frozen mode, that includes the logged steps.
    pub messages: Vec<Message>,
    pub tools: Vec<Tool>,
    pub params: Params,
    /// Answers the tool calls. Each trial needs its own copy.
    pub tape: Tape,
    /// The logged steps that remain after the changes. Empty in frozen mode.
    pub steps: Vec<Message>,
    /// What to remove from live tool results. The tape and the messages are already cut.
    pub cuts: Option<Cuts>,
    /// The count of tool calls as the trial begins.
    pub cap: Cap,
    pub padded: Option<Padded>,
    /// The evidence that the first call shows, without the padding or the question itself.
    pub evidence: Vec<Text>,
}

/// Applies the changes, or says which of them does not apply to this event.
pub fn apply(event: &Event, changes: &Changes, setting: &Setting) -> Result<Scenario, Unchanged> {
    let seed = Seed {
        seed: setting.seed,
        event: &event.id,
    };
    let mut params = match &changes.params {
        Some(over) => merge_params(&event.params, over),
        None => event.params.clone(),
    };
    let mut messages = event.prompt().to_vec();
    if let Some(change) = &changes.system {
        system::change(&mut messages, change)?;
    }
    // Counted from the end, since a change of system prompt may add or remove messages.
    let question = messages.len() - (event.prompt().len() - event.history().len());

    let (mut tools, mut steps) = (event.tools.clone(), event.steps().to_vec());
    if let Some(rule) = &changes.prune {
        prune::choose(event, rule, seed)?.remove_from(&mut tools, &mut steps, &mut params);
    }
    let decoys = match &changes.decoys {
        Some(wanted) => decoys::choose(event, wanted, seed)?,
        None => Vec::new(),
    };
    let cuts = Cuts::new(changes, setting);
    let tape = Tape::new(event, &tools, &decoys, setting.exact, cuts.as_ref());
    let tools = decoys::scatter(tools, decoys, seed);

    if changes.max_calls.is_some() && tools.is_empty() {
        return Err(Unchanged::NoTools);
    }

    let mut draft = Draft {
        retrieved: Retrieved::find(event.question(), setting.evidence_pattern),
        uncut: changes
            .pad
            .as_ref()
            .map(|_| Size::of(&messages, &tools, &steps)),
        question,
        scenario: Scenario {
            messages,
            tools,
            params,
            tape,
            steps,
            cuts,
            cap: Cap::new(changes.max_calls),
            padded: None,
            evidence: Vec::new(),
        },
    };
    draft.cut(setting)?;
    let mut scenario = draft.finish(changes, setting, seed)?;
    if let Some(SystemChange::Append(_)) = changes.system {
        system::split_appended(&mut scenario.evidence, event.prompt());
    }
    Ok(scenario)
}

/// A scenario whose evidence is yet to be cut and padded.
struct Draft {
    scenario: Scenario,
    question: usize,
    /// This is written into the question last, because padding may be added to it.
    retrieved: Retrieved,
    /// The size before any cut. It is measured only if there is padding.
    uncut: Option<Size>,
}

/// The characters in the first call's request, and in that plus the logged steps.
#[derive(Clone, Copy)]
struct Size {
    opening: u64,
    whole: u64,
}

impl Size {
    fn of(prompt: &[Message], tools: &[Tool], steps: &[Message]) -> Self {
        let opening = message_chars(prompt) + tool_chars(tools);
        Self {
            opening,
            whole: opening + message_chars(steps),
        }
    }
}

impl Draft {
    fn cut(&mut self, setting: &Setting) -> Result<(), Unchanged> {
        let Scenario {
            messages,
            steps,
            cuts,
            cap,
            ..
        } = &mut self.scenario;
        if let Some(cuts) = cuts {
            let retrieved = &mut self.retrieved;
            cuts.make(
                messages,
                self.question,
                retrieved,
                steps,
                setting.has_live_tools,
            )?;
        }
        let spent = cap.after_steps(steps);
        if setting.mode == Mode::Frozen {
            *cap = spent;
        }
        Ok(())
    }

    fn finish(
        self,
        changes: &Changes,
        setting: &Setting,
        seed: Seed,
    ) -> Result<Scenario, Unchanged> {
        let Self {
            mut scenario,
            question,
            retrieved,
            uncut,
        } = self;
        let Scenario {
            messages,
            tools,
            steps,
            cuts,
            padded,
            evidence,
            ..
        } = &mut scenario;
        let is_frozen = setting.mode == Mode::Frozen;
        let supplied = if is_frozen { &steps[..] } else { &[] };
        *evidence = evidence::shown(messages.iter().chain(supplied), question, &retrieved.texts);

        let logged_question = messages[question].clone();
        retrieved.write(&mut messages[question]);
        if let Some((pad, uncut)) = changes.pad.as_ref().zip(uncut) {
            let left = Size::of(messages, tools, steps);
            let padding = Padding::new(pad, left.whole, setting.chars_per_token, seed)?;
            let tokens = padding.tokens(setting.chars_per_token);
            let has_results = steps
                .iter()
                .any(|step| step.tool_results().next().is_some());
            messages[question] = logged_question;
            let trailing = padding.place(messages, question, retrieved, has_results)?;
            let (left, uncut) = match is_frozen || trailing.is_some() {
                true => (left.whole, uncut.whole),
                false => (left.opening, uncut.opening),
            };
            if let Some(trailing) = trailing.as_ref().filter(|_| is_frozen) {
                pad_last_result(steps, trailing);
            }
            *padded = Some(Padded {
                tokens,
                trailing: trailing.filter(|_| !is_frozen),
                kept_share: left.max(1) as f64 / uncut.max(1) as f64,
            });
        }
        if cuts.is_some() {
            fill_if_empty(&mut messages[question]);
        }
        if is_frozen {
            messages.append(steps);
        }
        Ok(scenario)
    }
}

impl Scenario {
    /// Whether the scenario changes the requests that follow a tool call.
    pub fn acts_on_calls(&self) -> bool {
        let trails = self
            .padded
            .as_ref()
            .is_some_and(|padded| padded.trailing.is_some());
        self.cuts.is_some() || self.cap != Cap::default() || trails
    }
}
