//! Separates an event's question from the evidence that the model had for answering it.

use std::fmt;

use reenact_events::{Event, exchanges};
use reenact_wire::{Message, Role, Text};
use regex::Regex;

use crate::changes::system::is_system;
use crate::retrieved::Retrieved;

/// One piece of an event's logged evidence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Passage {
    pub source: Origin,
    pub text: Text,
}

/// Where a piece of evidence comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A system or developer message.
    System,
    /// An earlier message or tool call of the conversation.
    History,
    /// Text that the application put in the question's message.
    Retrieved,
    /// One of the turn's tool calls, with its result.
    Tool,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::System => "system prompt",
            Self::History => "history",
            Self::Retrieved => "retrieved text",
            Self::Tool => "tool call",
        })
    }
}

/// The question without the retrieved text that the pattern matches.
pub fn question(event: &Event, pattern: Option<&Regex>) -> Text {
    Retrieved::find(event.question(), pattern).rest_of(event.question())
}

/// What the logged model had to answer from, in the order in which it saw it.
pub fn logged_evidence(event: &Event, pattern: Option<&Regex>) -> Vec<Passage> {
    let mut passages = Vec::new();
    describe(event.history(), Origin::History, &mut passages);
    let retrieved = Retrieved::find(event.question(), pattern).texts;
    passages.extend(retrieved.into_iter().map(|text| Passage {
        source: Origin::Retrieved,
        text,
    }));
    let after_question = &event.prompt()[event.history().len() + 1..];
    describe(after_question, Origin::Tool, &mut passages);
    describe(event.steps(), Origin::Tool, &mut passages);
    passages
}

fn describe(messages: &[Message], source: Origin, passages: &mut Vec<Passage>) {
    let mut add = |source, text| passages.push(Passage { source, text });
    for (index, message) in messages.iter().enumerate() {
        let text = message.text();
        match (message.role, source) {
            _ if text.trim().is_empty() => {}
            (Role::System | Role::Developer, _) => add(Origin::System, text),
            (Role::User, Origin::History) => add(source, format!("user: {text}").into()),
            (_, Origin::History) => add(source, format!("assistant: {text}").into()),
            // What the model said between its calls is not evidence.
            _ => {}
        }
        for (call, result) in exchanges(messages.get(index..index + 2).unwrap_or_default()) {
            let outcome = if result.is_error {
                "failed"
            } else {
                "returned"
            };
            let (name, arguments, text) = (&call.name, &call.arguments, &result.text);
            add(
                source,
                format!("{name}({arguments}) {outcome}:\n{text}").into(),
            );
        }
    }
}

/// The evidence in a request's messages, given the index of the question among them.
pub(crate) fn shown<'a>(
    messages: impl Iterator<Item = &'a Message>,
    question: usize,
    retrieved: &[Text],
) -> Vec<Text> {
    let mut evidence = Vec::new();
    for (index, message) in messages.enumerate() {
        if index == question {
            evidence.extend_from_slice(retrieved);
        } else if index < question || is_system(message) {
            evidence.extend(message.texts().cloned());
        }
        evidence.extend(message.tool_results().map(|result| result.text.clone()));
    }
    evidence.retain(|text| !text.trim().is_empty());
    evidence
}
