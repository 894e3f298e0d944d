//! Finds the question, the steps and the answer in a conversation.

use reenact_wire::{Block, Message, Role, Text};

use crate::{EventError, pairing};

/// A conversation up to its last answer.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Turn {
    /// Everything before the answer.
    pub messages: Vec<Message>,
    /// The index of the question.
    pub question: usize,
    /// The index at which the prompt ends and the steps begin.
    pub first_step: usize,
    pub answer: Text,
}

impl Turn {
    pub fn find(mut messages: Vec<Message>) -> Result<Self, EventError> {
        // An assistant message that held only thinking is empty by now.
        messages.retain(|message| message.role != Role::Assistant || !is_blank(message));
        let answer = take_answer(&mut messages).ok_or(EventError::NoAnswer)?;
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
        })
    }
}

fn is_blank(message: &Message) -> bool {
    message
        .content
        .iter()
        .all(|block| matches!(block, Block::Text(text) if text.trim().is_empty()))
}

fn is_answer(message: &Message) -> bool {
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
