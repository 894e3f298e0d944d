//! Applies a variant's changes to an event.

use reenact_events::Event;
use reenact_wire::{Block, Message, Params, Text, Tool, merge_params, message_chars, tool_chars};

use crate::changes::pad::Padding;
use crate::changes::{decoys, prune, system};
use crate::context::Seed;
use crate::cuts::fill_if_empty;
use crate::retrieved::Retrieved;
use crate::{
    Cap, Changes, Cuts, Mode, Padded, ReplayContext, SystemChange, Tape, Unchanged, UserChange,
    evidence, pad_last_result,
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
pub fn apply(
    event: &Event,
    changes: &Changes,
    context: &ReplayContext,
) -> Result<Scenario, Unchanged> {
    let seed = Seed {
        seed: context.seed,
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
    let cuts = Cuts::new(changes, context);
    let tape = Tape::new(event, &tools, &decoys, context.exact, cuts.as_ref());
    let tools = decoys::scatter(tools, decoys, seed);

    if changes.max_calls.is_some() && tools.is_empty() {
        return Err(Unchanged::NoTools);
    }

    let uncut = (changes.pad.as_ref()).map(|pad| (pad, Size::of(&messages, &tools, &steps)));
    let mut retrieved = Retrieved::find(event.question(), context.evidence_pattern);
    if let Some(user) = &changes.user {
        user.reword(&mut messages[question], &mut retrieved)?;
    }
    if let Some(cuts) = &cuts {
        let is_live = context.has_live_tools;
        cuts.apply(&mut messages, question, &mut retrieved, &mut steps, is_live)?;
    }
    if let Some(user) = &changes.user {
        user.arrange(&mut messages[question], &mut retrieved)?;
    }
    let is_frozen = context.mode == Mode::Frozen;
    let cap = Cap::new(changes.max_calls);
    let cap_after_steps = cap.after_steps(&mut steps);

    let supplied = if is_frozen { &steps[..] } else { &[] };
    let mut evidence = evidence::shown(messages.iter().chain(supplied), question, &retrieved.texts);
    if let Some(SystemChange::Append(_)) = changes.system {
        system::split_appended(&mut evidence, event.prompt());
    }
    evidence.extend(changes.user.iter().flat_map(UserChange::additions));

    let logged_question = messages[question].clone();
    retrieved.write(&mut messages[question]);
    let mut padded = None;
    if let Some((pad, uncut)) = uncut {
        let left = Size::of(&messages, &tools, &steps);
        let padding = Padding::new(pad, left.whole, context.chars_per_token, seed)?;
        let tokens = padding.tokens(context.chars_per_token);
        let has_results = steps
            .iter()
            .flat_map(Message::tool_results)
            .next()
            .is_some();
        // Padding may join the retrieved text, so that is written into the question again.
        messages[question] = logged_question;
        let trailing = padding.place(&mut messages, question, retrieved, has_results)?;
        let (left, uncut) = match is_frozen || trailing.is_some() {
            true => (left.whole, uncut.whole),
            false => (left.opening, uncut.opening),
        };
        if let Some(trailing) = trailing.as_ref().filter(|_| is_frozen) {
            pad_last_result(&mut steps, trailing);
        }
        padded = Some(Padded {
            tokens,
            trailing: trailing.filter(|_| !is_frozen),
            kept_share: left.max(1) as f64 / uncut.max(1) as f64,
        });
    }
    if changes.user.is_some() {
        // A replacement may leave an empty block, which APIs refuse.
        let is_blank = |block: &Block| matches!(block, Block::Text(text) if text.trim().is_empty());
        messages[question].content.retain(|block| !is_blank(block));
    }
    if cuts.is_some() || changes.user.is_some() {
        fill_if_empty(&mut messages[question]);
    }
    if is_frozen {
        messages.append(&mut steps);
    }
    Ok(Scenario {
        messages,
        tools,
        params,
        tape,
        steps,
        cuts,
        cap: if is_frozen { cap_after_steps } else { cap },
        padded,
        evidence,
    })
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
