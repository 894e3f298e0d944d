//! Changes to the system prompt.

use reenact_wire::{Block, Message, Role, Text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Unchanged;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { append = \"Be brief.\" }"
)]
pub struct SystemSettings {
    pub text: Option<String>,
    pub append: Option<String>,
    #[schemars(with = "Option<WrittenReplacement>")]
    pub replace: Option<Replacement>,
}

/// The two forms that serde reads a `Replacement` from.
#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "only its schema is used")]
pub(super) enum WrittenReplacement {
    Pair([String; 2]),
    Table(Replacement),
}

/// Written as `["old", "new"]` or `{ from = "old", to = "new" }`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "[\"old text\", \"new text\"]")]
pub struct Replacement {
    pub from: String,
    pub to: String,
}

impl SystemSettings {
    /// Checks the table as an experiment wrote it.
    pub fn resolve(&self) -> Result<SystemChange, &'static str> {
        match (self.text.clone(), self.append.clone(), self.replace.clone()) {
            (Some(text), None, None) => Ok(SystemChange::Text(text)),
            (Some(text), Some(more), None) => Ok(SystemChange::Text(
                format!("{text}\n\n{more}").trim().into(),
            )),
            (None, Some(text), None) => Ok(SystemChange::Append(text)),
            (None, _, Some(replace)) if replace.from.is_empty() => {
                Err("the text to replace is empty; write replace = [\"old text\", \"new text\"]")
            }
            (None, None, Some(Replacement { from, to })) => Ok(SystemChange::Replace { from, to }),
            (None, Some(more), Some(Replacement { from, to })) => {
                Ok(SystemChange::ReplaceAndAppend { from, to, more })
            }
            _ => Err(
                "`system` takes exactly one of `text`, `append` and `replace`, or `append` with one of the others",
            ),
        }
    }
}

/// A change to the system prompt: the system and developer messages that open the conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SystemChange {
    /// Replaces the whole prompt.
    Text(String),
    /// Adds a paragraph at the end.
    Append(String),
    /// Replaces every occurrence of `from`, in any system message of the prompt.
    Replace { from: String, to: String },
    /// Replaces, and then adds a paragraph at the end.
    ReplaceAndAppend {
        from: String,
        to: String,
        more: String,
    },
}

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
        SystemChange::ReplaceAndAppend { from, to, more } => {
            match replace(prompt, from, to) {
                Ok(()) | Err(Unchanged::SamePrompt) => {}
                Err(reason) => return Err(reason),
            }
            return self::change(prompt, &SystemChange::Append(more.clone()));
        }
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
        Some(Block::Text(text)) => *text = [&**text, "\n\n", more].concat().into(),
        _ => message.content.push(Block::Text(more.into())),
    }
}

/// Splits the evidence that [`append`] made into the logged text and the addition. The arms then
/// share the logged text, which may be long, so it is read for facts only once.
pub(crate) fn split_appended(evidence: &mut Vec<Text>, logged: &[Message]) {
    let last = logged.iter().take_while(|m| is_system(m)).last();
    let Some(Block::Text(logged)) = last.and_then(|message| message.content.last()) else {
        return;
    };
    let joined = evidence.iter().enumerate().find_map(|(index, text)| {
        let more = text.strip_prefix(&**logged)?.strip_prefix("\n\n")?;
        Some((index, Text::from(more)))
    });
    if let Some((index, more)) = joined {
        evidence.splice(index..=index, [logged.clone(), more]);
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
