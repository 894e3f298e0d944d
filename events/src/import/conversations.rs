//! Uses hashes of messages to find which calls, and which turns, follow one another.

use reenact_wire::{Block, Message, Role};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::value::hash;
use crate::json::canonical_arguments;
use crate::turn::is_answer;

/// Hashes of a call's messages. They leave out what applications rewrite between calls: the system
/// prompt, and the text around a tool call.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Hashes {
    /// The conversation up to the question. A call that logs only its new messages has none.
    pub question: Option<u64>,
    /// The tool calls that the turn had made before this call.
    pub before: Steps,
    /// The same, with this call's own.
    pub after: Steps,
    /// The answer, if the call gave one.
    pub answer: Option<u64>,
    /// The conversation up to each of its answers, and then to this call's answer or tool calls.
    pub turns: Vec<u64>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Steps {
    pub count: u64,
    /// Their names and arguments.
    pub calls: u64,
    /// The last one's id, if it has one.
    pub id: Option<u64>,
}

fn extend(seed: u64, text: &str) -> u64 {
    xxh3_64_with_seed(text.trim().as_bytes(), seed)
}

pub(super) fn hashes(input: &[Message], output: &[Message]) -> Hashes {
    let mut hashes = Hashes::default();
    let mut so_far = 0;
    for (index, message) in input.iter().chain(output).enumerate() {
        if index == input.len() {
            hashes.before = hashes.after;
        }
        if message.role == Role::User {
            so_far = message
                .content
                .iter()
                .fold(so_far, |seed, block| match block {
                    Block::Media(media) => extend(seed, &media.url),
                    _ => seed,
                });
            so_far = extend(so_far, &message.text());
            (hashes.question, hashes.after) = (Some(so_far), Steps::default());
        } else if is_answer(message) {
            so_far = extend(so_far, &message.text());
            hashes.turns.push(so_far);
        }
        for call in message.tool_calls() {
            let named = extend(hashes.after.calls, &call.name);
            hashes.after = Steps {
                count: hashes.after.count + 1,
                calls: extend(named, &canonical_arguments(&call.arguments)),
                id: (!call.id.is_empty()).then(|| hash(&call.id)),
            };
        }
    }
    if output
        .iter()
        .any(|message| message.tool_calls().next().is_some())
    {
        hashes.turns.push(so_far ^ hashes.after.calls);
    }
    let answer = output.last().filter(|message| is_answer(message));
    hashes.answer = answer.map(|message| hash(message.text().trim()));
    hashes
}

/// A hash that identifies the last turn of these messages within a named conversation.
pub(super) fn turn_key(conversation: &str, messages: &[Message]) -> Option<u64> {
    let (input, output) = messages.split_at(messages.len().checked_sub(1)?);
    Some(extend(*hashes(input, output).turns.last()?, conversation))
}

/// Groups turns that have no conversation id, by finding one turn in another's history.
#[derive(Default)]
pub(super) struct Conversations {
    endings: Vec<u64>,
    histories: std::collections::BTreeSet<u64>,
}

impl Conversations {
    pub fn add(&mut self, turns: &[u64]) {
        if let Some((ending, history)) = turns.split_last() {
            self.endings.push(*ending);
            self.histories.extend(history);
        }
    }

    pub fn sort(&mut self) {
        self.endings.sort_unstable();
    }

    /// Names a conversation after its earliest turn that was logged exactly once. That way a
    /// standard greeting, or an example in every prompt, does not join unrelated users.
    pub fn name(&self, turns: &[u64]) -> Option<String> {
        let is_logged_once = |turn: &&u64| {
            let rest = &self.endings[self.endings.partition_point(|ending| ending < turn)..];
            rest.first() == Some(turn) && rest.get(1) != Some(turn)
        };
        let opening = turns.iter().find(is_logged_once)?;
        (self.histories.contains(opening)).then(|| format!("{opening:016x}"))
    }
}
