//! Makes the context longer by adding text around the evidence.

use std::sync::Arc;

use reenact_events::MAX_EVENT_BYTES;
use reenact_wire::{Block, Message, Text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::context::Seed;
use crate::retrieved::Retrieved;
use crate::{Corpus, Unchanged};

/// Where the evidence lies in a padded context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Position {
    /// Before all of the padding.
    Start,
    /// Between its halves.
    Middle,
    /// After all of it.
    End,
}

/// Text that makes the context longer.
#[derive(Clone, Debug)]
pub struct Pad {
    /// The size to reach, counting the tools and the logged tool results.
    pub to_tokens: u64,
    pub corpus: Arc<Corpus>,
    /// With no position, the padding goes before the question, wherever the evidence is.
    pub position: Option<Position>,
}

const BLANK_LINE: &str = "\n\n";

/// What padding did to a scenario.
#[derive(Clone, Debug, PartialEq)]
pub struct Padded {
    /// The estimated tokens that it adds.
    pub tokens: u64,
    /// The padding to add after tool results that the model has not fetched yet; see
    /// [`pad_last_result`].
    pub trailing: Option<Text>,
    /// The share of the unpadded context that remains after `redact`, `trim` and `max_calls`,
    /// measured at the first call that holds all of the padding.
    pub kept_share: f64,
}

/// The padding that goes before the evidence, and that which goes after it.
pub(crate) struct Padding {
    before: String,
    after: String,
    position: Option<Position>,
}

impl Padding {
    /// The text that brings an event of `size` characters to its target.
    pub fn new(pad: &Pad, size: u64, chars_per_token: f64, seed: Seed) -> Result<Self, Unchanged> {
        let max_chars = ((pad.to_tokens as f64 * chars_per_token) as u64).saturating_sub(size);
        if max_chars > MAX_EVENT_BYTES {
            return Err(Unchanged::TooMuchPadding);
        }
        let mut before = (pad.corpus)
            .padding(seed.draw("pad", ""), max_chars as usize)
            .ok_or(Unchanged::AlreadyLonger)?;
        let after = before.split_off(match pad.position {
            Some(Position::Start) => 0,
            Some(Position::Middle) => middle(&before),
            Some(Position::End) | None => before.len(),
        });
        Ok(Self {
            before,
            after,
            position: pad.position,
        })
    }

    pub fn tokens(&self, chars_per_token: f64) -> u64 {
        let chars = self.before.chars().count() + self.after.chars().count();
        (chars as f64 / chars_per_token).round() as u64
    }

    /// Pads the prompt and writes `retrieved` into it. Returns the padding that must follow the
    /// tool results.
    ///
    /// The evidence is this turn's tool results and retrieved text, or the rest of the prompt if
    /// there are none.
    pub fn place(
        self,
        prompt: &mut [Message],
        question: usize,
        mut retrieved: Retrieved,
        has_results: bool,
    ) -> Result<Option<Text>, Unchanged> {
        let is_in_turn = has_results || !retrieved.texts.is_empty() || self.position.is_none();
        if !is_in_turn && prompt.len() == 1 {
            return Err(Unchanged::NoEvidence);
        }
        let (after, last) = (self.after.trim_end(), prompt.len() - 1);
        let (mut trailing, mut before_question) = (None, "");
        match retrieved.texts.last_mut() {
            _ if after.is_empty() => {}
            _ if has_results => trailing = Some([BLANK_LINE, after].concat().into()),
            // The application put instructions or documents after the question.
            _ if last > question => {
                let text = [BLANK_LINE, after].concat();
                prompt[last].content.push(Block::Text(text.into()));
            }
            Some(text) => *text = [text, BLANK_LINE, &self.after].concat().into(),
            None => before_question = &self.after,
        }
        retrieved.write(&mut prompt[question]);
        prepend(&mut prompt[question], before_question);
        prepend(
            &mut prompt[if is_in_turn { question } else { 0 }],
            &self.before,
        );
        Ok(trailing)
    }
}

fn prepend(message: &mut Message, text: &str) {
    if !text.is_empty() {
        message.content.insert(0, Block::Text(text.into()));
    }
}

/// Where to split padding in half: at the end of a passage near the middle, or else of a word.
fn middle(padding: &str) -> usize {
    let half = (padding.char_indices().nth(padding.chars().count() / 2)).map_or(0, |(at, _)| at);
    let nearest = |gap: &str| {
        let ends = [
            padding[..half].rfind(gap),
            padding[half..].find(gap).map(|at| half + at),
        ];
        (ends.into_iter().flatten())
            .map(|at| at + gap.len())
            .min_by_key(|end| end.abs_diff(half))
            .filter(|end| end.abs_diff(half) <= padding.len() / 10)
    };
    nearest(BLANK_LINE).or_else(|| nearest(" ")).unwrap_or(half)
}

/// Puts trailing padding at the end of the last tool result.
pub fn pad_last_result(messages: &mut [Message], trailing: &str) {
    let blocks = messages
        .iter_mut()
        .rev()
        .flat_map(|message| message.content.iter_mut().rev());
    for block in blocks {
        if let Block::ToolResult(result) = block {
            result.text = [&result.text, trailing].concat().into();
            return;
        }
    }
}
