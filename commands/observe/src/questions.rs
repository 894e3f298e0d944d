//! Keeps the first question of each of a group's conversations, or of a sample of them.

use std::collections::BTreeMap;

use jiff::Timestamp;

/// More conversations than this would add time and memory, and little certainty.
pub const MOST_CONVERSATIONS: usize = 5000;
/// Of a long message, this many bytes are kept from each end, which is where its question is.
const BYTES_AT_EACH_END: usize = 1000;

#[derive(Debug)]
pub struct FirstQuestion {
    pub text: String,
    pub time: Option<Timestamp>,
    /// The answer's flag, which is all of the conversation's if the event names none.
    pub flag: Option<bool>,
}

/// Keyed by a hash of the conversation. Keeping the lowest keys draws a random sample.
#[derive(Debug, Default)]
pub struct Questions(pub BTreeMap<u64, FirstQuestion>);

impl Questions {
    pub fn add(&mut self, key: u64, mut question: FirstQuestion) {
        let is_later = |kept: &FirstQuestion| question.time.is_none() || question.time >= kept.time;
        if self.0.get(&key).is_some_and(is_later) {
            return;
        }
        let text = &question.text;
        if text.len() > 2 * BYTES_AT_EACH_END {
            let boundary = |from| (from..).find(|&place| text.is_char_boundary(place));
            let start = boundary(BYTES_AT_EACH_END).unwrap_or(0);
            let end = boundary(text.len() - BYTES_AT_EACH_END).unwrap_or(0);
            question.text = format!("{} {}", &text[..start], &text[end..]);
        }
        self.0.insert(key, question);
        if self.0.len() > MOST_CONVERSATIONS {
            self.0.pop_last();
        }
    }
}
