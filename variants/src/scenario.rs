//! Applies a variant's changes to an event.

use reenact_events::{Event, MAX_EVENT_BYTES, seeded};
use reenact_wire::{Block, Message, Params, Text, Tool, merge_params};

use crate::{Changes, Mode, Pad, Setting, SystemChange, Tape, Unchanged};
use crate::{decoys, evidence, message_chars, prune, system, tool_chars};

/// What one arm replays for one event.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// What the first call sends; in frozen mode, that includes the logged steps.
    pub messages: Vec<Message>,
    /// The tools on offer.
    pub tools: Vec<Tool>,
    /// The generation settings.
    pub params: Params,
    /// What answers the tool calls. Each trial needs a copy of its own.
    pub tape: Tape,
    /// The estimated tokens that padding added.
    pub padding_tokens: Option<u64>,
    /// What the first call shows to answer from; never the padding or the bare question.
    pub evidence: Vec<Text>,
}

/// Seeded choices for one event.
#[derive(Clone, Copy)]
pub(crate) struct Dice<'a> {
    seed: u64,
    event: &'a str,
}

impl Dice<'_> {
    pub fn roll(self, choice: &str, item: &str) -> u64 {
        seeded(self.seed, &[choice, self.event, item])
    }
}

/// Makes the changes, or says which of them cannot act on this event.
pub fn apply(event: &Event, changes: &Changes, setting: &Setting) -> Result<Scenario, Unchanged> {
    let dice = Dice {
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
        prune::choose(event, rule, dice)?.remove_from(&mut tools, &mut steps, &mut params);
    }
    let decoys = match &changes.decoys {
        Some(wanted) => decoys::choose(event, wanted, dice)?,
        None => Vec::new(),
    };
    let tape = Tape::new(event, &tools, &decoys, setting.exact);
    let tools = decoys::scatter(tools, decoys, dice);

    let size = || message_chars(&messages) + message_chars(&steps) + tool_chars(&tools);
    let padding = (changes.pad.as_ref())
        .map(|pad| padding(pad, size(), setting.chars_per_token, dice))
        .transpose()?;
    if setting.mode == Mode::Frozen {
        messages.extend(steps);
    }
    let mut evidence = evidence::shown(&messages, question, setting.evidence_pattern);
    if let Some(SystemChange::Append(_)) = changes.system {
        system::part_appended(&mut evidence, event.prompt());
    }
    let padding_tokens = padding.map(|(text, tokens)| {
        messages[question].content.insert(0, Block::Text(text));
        tokens
    });
    Ok(Scenario {
        messages,
        tools,
        params,
        tape,
        padding_tokens,
        evidence,
    })
}

/// The text that brings an event of `size` characters to its target, and its estimated tokens.
fn padding(
    pad: &Pad,
    size: u64,
    chars_per_token: f64,
    dice: Dice,
) -> Result<(Text, u64), Unchanged> {
    let room = ((pad.to_tokens as f64 * chars_per_token) as u64).saturating_sub(size);
    if room > MAX_EVENT_BYTES {
        return Err(Unchanged::TooMuchPadding);
    }
    let text = (pad.corpus)
        .run(dice.roll("pad", ""), room as usize)
        .ok_or(Unchanged::AlreadyLonger)?;
    let tokens = (text.chars().count() as f64 / chars_per_token).round() as u64;
    Ok((text.into(), tokens))
}
