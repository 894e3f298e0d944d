//! Writes an answer from the text that the model was sent.

use reenact_wire::{Block, Message};

use super::{figure::Figure, profile::Profile, question::Question, text};
use crate::dice::Dice;

const MAX_FROM_TOOLS: usize = 8;
const MAX_FROM_PROMPT: usize = 4;
const MAX_UNASKED: usize = 3;

/// The chance that a model misquotes a figure of the kind that it misreads.
const MISREAD_RATE: f64 = 0.9;

const OPENING: &str = "Here is what I found.";
const WORDY_OPENING: &str = "Thank you for asking. I have gone through the records with care, \
    and I am glad to walk you through what they show.";
const WORDY_CLOSING: &str = "I hope that this gives you the full picture. Do let me know if you \
    would like me to go into any of it in more depth.";
const NOT_FOUND: &str = "I do not know: I could not find that in what I was given.";

/// The statements that an answer could quote.
pub(super) struct Notes {
    asked: Vec<String>,
    unasked: Vec<String>,
}

impl Notes {
    /// Reads the conversation up to the question, and this turn's tool results after it.
    pub fn take(question: &Question, prompt: &[Message], turn: &[Message]) -> Self {
        let (mut asked, mut unasked): (Vec<_>, Vec<_>) = turn
            .iter()
            .flat_map(Message::tool_results)
            .filter(|result| !result.is_error)
            .flat_map(|result| text::statements(&result.text))
            .filter(|statement| question.new_facts(statement).next().is_some())
            .partition(|statement| question.overlap(statement) > 0);
        // A result that shares no word with the question was still fetched to answer it.
        if asked.is_empty() {
            asked = std::mem::take(&mut unasked);
        }
        asked.truncate(MAX_FROM_TOOLS);
        unasked.truncate(MAX_UNASKED);
        for statement in from_prompt(question, prompt) {
            if !asked.contains(&statement) {
                asked.push(statement);
            }
        }
        Self { asked, unasked }
    }

    /// Quotes the notes, each of which is left out or misquoted with the chance `loss_rate`.
    /// Nearly all of those with a figure of the kind `misread` are misquoted.
    pub fn write(
        self,
        profile: &Profile,
        loss_rate: f64,
        misread: Option<Figure>,
        dice: Dice,
    ) -> String {
        let mut said: Vec<_> = (0..)
            .zip(self.asked)
            .filter_map(|(index, statement)| {
                let dice = dice.on("fact").nth(index);
                if misread.is_some_and(|kind| kind.is_in(&statement))
                    && dice.on("misread").chance(MISREAD_RATE)
                {
                    return misquote(&statement);
                }
                if !dice.chance(loss_rate) {
                    return Some(statement);
                }
                misquote(&statement).filter(|_| dice.on("invent").chance(profile.invention_rate))
            })
            .collect();
        if said.is_empty() {
            return guess(profile, dice);
        }
        if !profile.wordy {
            return format!("{OPENING}\n{}", said.join("\n"));
        }
        said.extend(self.unasked);
        format!("{WORDY_OPENING}\n{}\n{WORDY_CLOSING}", said.join("\n"))
    }
}

/// The prompt's statements that hold a fact and come closest to the question.
fn from_prompt(question: &Question, prompt: &[Message]) -> Vec<String> {
    let scored: Vec<_> = prompt
        .iter()
        .flat_map(|message| &message.content)
        .filter_map(|block| match block {
            Block::Text(text) => Some(text),
            Block::ToolResult(result) => Some(&result.text),
            _ => None,
        })
        .flat_map(|text| text.lines())
        .filter(|line| text::may_hold_facts(line))
        .flat_map(text::statements)
        .filter(|statement| question.new_facts(statement).next().is_some())
        .map(|statement| (question.overlap(&statement), statement))
        .collect();
    let best = scored.iter().map(|&(fit, _)| fit).max().unwrap_or(0);
    scored
        .into_iter()
        .filter(|&(fit, _)| fit >= 2 && 3 * fit > 2 * best)
        .map(|(_, statement)| statement)
        .take(MAX_FROM_PROMPT)
        .collect()
}

/// The statement with its first digit wrong.
fn misquote(statement: &str) -> Option<String> {
    let (before, rest) = statement.split_at(statement.find(|c: char| c.is_ascii_digit())?);
    let wrong = if rest.starts_with('1') { 2 } else { 1 };
    Some(format!("{before}{wrong}{}", &rest[1..]))
}

fn guess(profile: &Profile, dice: Dice) -> String {
    if dice.on("guess").chance(profile.invention_rate) {
        format!("It should be about {}.", dice.on("figure").between(20, 990))
    } else {
        NOT_FOUND.to_owned()
    }
}
