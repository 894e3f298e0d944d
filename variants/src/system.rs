//! Changes to the system prompt.

use reenact_wire::{Block, Message, Role};

use crate::{SystemChange, Unchanged};

pub(crate) fn is_system(message: &Message) -> bool {
    matches!(message.role, Role::System | Role::Developer)
}

pub(crate) fn change(prompt: &mut Vec<Message>, change: &SystemChange) -> Result<(), Unchanged> {
    let opening = prompt.iter().take_while(|m| is_system(m)).count();
    match change {
        SystemChange::Text(text) => set(prompt, opening, text),
        SystemChange::Append(text) if text.trim().is_empty() => {}
        SystemChange::Append(text) => match prompt[..opening].last_mut() {
            Some(last) => append(last, text),
            None => set(prompt, opening, text),
        },
        SystemChange::Replace { from, to } => return replace(prompt, from, to),
    }
    Ok(())
}

fn set(prompt: &mut Vec<Message>, opening: usize, text: &str) {
    let role = prompt[..opening].first().map_or(Role::System, |m| m.role);
    let message = (!text.trim().is_empty()).then(|| Message::new(role, text));
    prompt.splice(..opening, message);
}

fn append(message: &mut Message, more: &str) {
    match message.content.last_mut() {
        Some(Block::Text(text)) => *text = format!("{text}\n\n{more}").into(),
        _ => message.content.push(Block::Text(more.into())),
    }
}

fn replace(prompt: &mut [Message], from: &str, to: &str) -> Result<(), Unchanged> {
    let mut found = false;
    let instructions = prompt.iter_mut().filter(|message| is_system(message));
    for block in instructions.flat_map(|message| &mut message.content) {
        if let Block::Text(text) = block
            && !from.is_empty()
            && text.contains(from)
        {
            *text = text.replace(from, to).into();
            found = true;
        }
    }
    match (found, from == to) {
        (false, _) => Err(Unchanged::TextNotFound),
        (true, true) => Err(Unchanged::SamePrompt),
        (true, false) => Ok(()),
    }
}
