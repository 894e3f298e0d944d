//! Finds the question, the steps and the answer in a conversation.

use reenact_wire::{Block, Message, Role, Text};

use crate::json::canonical_arguments;
use crate::{EventError, pairing};

/// A conversation up to its last answer, or up to the calls that stand in place of one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Turn {
    /// Everything before the answer.
    pub messages: Vec<Message>,
    /// The index of the question.
    pub question: usize,
    /// The index at which the prompt ends and the steps begin.
    pub first_step: usize,
    pub answer: Text,
    /// If there is no answer: the last message with calls, then their results if all are logged.
    pub ending: Vec<Message>,
}

impl Turn {
    pub fn find(mut messages: Vec<Message>) -> Result<Self, EventError> {
        // An assistant message that held only thinking is empty by now.
        messages.retain(|message| message.role != Role::Assistant || !is_blank(message));
        let ending = take_ending(&mut messages);
        let answer = match ending.first() {
            Some(calls) => calls_as_answer(calls),
            None => take_answer(&mut messages).ok_or(EventError::NoAnswer)?,
        };
        Self::ending_in(answer, ending, messages)
    }

    /// The turn that a search belongs to: that of the last user message, answered or not.
    pub fn of_search(mut messages: Vec<Message>) -> Result<Self, EventError> {
        messages.retain(|message| message.role != Role::Assistant || !is_blank(message));
        if messages.is_empty() {
            return Ok(Self::unlogged());
        }
        let mut replies = (messages.iter().rev()).take_while(|message| message.role != Role::User);
        match replies.any(|message| message.role == Role::Assistant) {
            true => Self::find(messages),
            false => Self::ending_in(Text::default(), Vec::new(), messages),
        }
    }

    /// A turn with an empty question and no answer.
    pub fn unlogged() -> Self {
        Self {
            messages: vec![Message::new(Role::User, Text::default())],
            question: 0,
            first_step: 1,
            answer: Text::default(),
            ending: Vec::new(),
        }
    }

    fn ending_in(
        answer: Text,
        ending: Vec<Message>,
        messages: Vec<Message>,
    ) -> Result<Self, EventError> {
        let messages = pairing::pair(messages)?;
        let question = messages
            .iter()
            .rposition(|message| message.role == Role::User)
            .ok_or(EventError::NoAnswer)?;
        if is_blank(&messages[question]) {
            return Err(EventError::EmptyQuestion);
        }
        let instructions = messages[question + 1..]
            .iter()
            .take_while(|message| matches!(message.role, Role::System | Role::Developer))
            .count();
        Ok(Self {
            messages,
            question,
            first_step: question + 1 + instructions,
            answer,
            ending,
        })
    }
}

/// The text that stands for the answer of a turn that ends in calls: the message's text, then one
/// line for each call.
pub fn calls_as_answer(message: &Message) -> Text {
    let texts = message.texts().map(|text| text.trim().to_owned());
    let calls = message.tool_calls().map(|call| {
        // Logs and servers space and order the same arguments differently.
        let arguments = canonical_arguments(&call.arguments);
        format!("[tool call] {}({arguments})", call.name)
    });
    let lines: Vec<_> = texts.filter(|text| !text.is_empty()).chain(calls).collect();
    lines.join("\n").into()
}

/// Removes and returns the final calls if nothing follows them, or if only their results follow and
/// the conversation has no answer.
fn take_ending(messages: &mut Vec<Message>) -> Vec<Message> {
    let run = |messages: &[Message], role| {
        let others = messages.iter().rposition(|message| message.role != role);
        others.map_or(0, |last| last + 1)
    };
    let end = run(messages, Role::Tool);
    let has_calls =
        (messages[..end].last()).is_some_and(|message| message.tool_calls().next().is_some());
    let mut asked = messages
        .iter()
        .skip_while(|message| message.role != Role::User);
    if !has_calls || (end < messages.len() && asked.any(is_answer)) {
        return Vec::new();
    }
    let results = messages.split_off(end);
    let parts = messages.split_off(run(messages, Role::Assistant));
    let calls = Message {
        role: Role::Assistant,
        content: parts.into_iter().flat_map(|part| part.content).collect(),
    };
    let round = [calls.clone()].into_iter().chain(results).collect();
    pairing::pair(round).unwrap_or_else(|_| vec![calls])
}

fn is_blank(message: &Message) -> bool {
    message
        .content
        .iter()
        .all(|block| matches!(block, Block::Text(text) if text.trim().is_empty()))
}

pub(crate) fn is_answer(message: &Message) -> bool {
    message.role == Role::Assistant
        && message.tool_calls().next().is_none()
        && message.texts().any(|text| !text.trim().is_empty())
}

/// Cuts the conversation at its last answer, which may have been logged as several messages.
fn take_answer(messages: &mut Vec<Message>) -> Option<Text> {
    let last = messages.iter().rposition(is_answer)?;
    messages.truncate(last + 1);
    let parts = messages.iter().rev().take_while(|m| is_answer(m)).count();
    let first = messages.len() - parts;
    let mut texts: Vec<Text> = messages.drain(first..).map(|part| part.text()).collect();
    match texts.len() {
        1 => texts.pop(),
        _ => Some(texts.join("\n\n").into()),
    }
}
