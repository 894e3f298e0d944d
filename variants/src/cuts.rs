//! Applies `redact` and then `trim` to all of an event's evidence.

use std::sync::Arc;

use reenact_wire::{Block, Message, Text};

use crate::changes::trim::Limit;
use crate::retrieved::Retrieved;
use crate::{Changes, Redact, ReplayContext, Unchanged};

/// Replaces a text that has nothing left, because APIs refuse empty messages.
const NOTHING_LEFT: &str = "[removed]";

/// What an arm takes out of the evidence.
#[derive(Clone, Debug)]
pub struct Cuts {
    redact: Option<Arc<Redact>>,
    limit: Option<Limit>,
}

/// Which of the two changes removed something.
#[derive(Default)]
struct Found {
    redacted: bool,
    trimmed: bool,
}

impl Cuts {
    pub(crate) fn new(changes: &Changes, context: &ReplayContext) -> Option<Self> {
        let redact = changes.redact.clone();
        let limit = (changes.trim).map(|trim| Limit::new(trim, context.chars_per_token));
        (redact.is_some() || limit.is_some()).then_some(Self { redact, limit })
    }

    /// A tool result as the model will see it. If nothing is removed, the text is shared and not
    /// copied.
    pub fn of_result(&self, text: &Text) -> Text {
        let mut text = text.clone();
        self.cut_result(&mut text, &mut Found::default());
        text
    }

    /// Cuts an event's logged evidence. Fails if `redact` or `trim` finds nothing to remove.
    pub(crate) fn apply(
        &self,
        prompt: &mut [Message],
        question: usize,
        retrieved: &mut Retrieved,
        steps: &mut [Message],
        has_live_tools: bool,
    ) -> Result<(), Unchanged> {
        let mut found = Found::default();
        if let Some(redact) = self.redact.as_ref().filter(|redact| redact.in_prompt) {
            found.redacted = redact_prompt(redact, prompt, question, retrieved);
        }
        if let Some(limit) = self.limit {
            let texts: Vec<&str> = retrieved.texts.iter().map(|text| &**text).collect();
            for (cut, text) in (limit.cut_retrieved(&texts).into_iter()).zip(&mut retrieved.texts) {
                found.trimmed |= replace(text, cut);
            }
        }
        for block in (prompt.iter_mut().chain(steps)).flat_map(|message| &mut message.content) {
            if let Block::ToolResult(result) = block {
                self.cut_result(&mut result.text, &mut found);
            }
        }
        // The log cannot show what a live tool will return, so assume that there is something to
        // cut.
        let may_find = |redact: &Redact| found.redacted || (has_live_tools && redact.in_tools);
        if self
            .redact
            .as_deref()
            .is_some_and(|redact| !may_find(redact))
        {
            return Err(Unchanged::NothingToRedact);
        }
        if self.limit.is_some() && !found.trimmed && !has_live_tools {
            return Err(Unchanged::NothingToTrim);
        }
        Ok(())
    }

    fn cut_result(&self, text: &mut Text, found: &mut Found) {
        if let Some(redact) = self.redact.as_ref().filter(|redact| redact.in_tools) {
            found.redacted |= replace(text, redact.remove_from(text).map(or_placeholder));
        }
        if let Some(limit) = self.limit {
            // The placeholder for an empty text must not be trimmed.
            let cut = limit.cut(text).filter(|_| **text != *NOTHING_LEFT);
            found.trimmed |= replace(text, cut.map(or_placeholder));
        }
    }
}

fn redact_prompt(
    redact: &Redact,
    prompt: &mut [Message],
    question: usize,
    retrieved: &mut Retrieved,
) -> bool {
    let mut found = false;
    for text in &mut retrieved.texts {
        found |= replace(text, redact.remove_from(text));
    }
    let others = (prompt.iter_mut().enumerate()).filter(|(index, _)| *index != question);
    for block in others.flat_map(|(_, message)| &mut message.content) {
        if let Block::Text(text) = block {
            found |= replace(text, redact.remove_from(text).map(or_placeholder));
        }
    }
    found
}

fn or_placeholder(left: String) -> String {
    match left.trim().is_empty() {
        true => NOTHING_LEFT.to_owned(),
        false => left,
    }
}

/// Sets `text` to `new` if there is one, and returns whether it did.
fn replace(text: &mut Text, new: Option<String>) -> bool {
    new.map(|new| *text = new.into()).is_some()
}

/// Puts the placeholder in a message that has no content left.
pub(crate) fn fill_if_empty(message: &mut Message) {
    if message.content.is_empty() {
        message.content.push(Block::Text(NOTHING_LEFT.into()));
    }
}
