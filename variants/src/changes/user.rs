//! Changes to the question's message.

use std::sync::LazyLock;

use reenact_wire::{Block, Message, Text};
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::system::WrittenReplacement;
use crate::retrieved::Retrieved;
use crate::{Replacement, Unchanged};

const BLANK_LINE: &str = "\n\n";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { template = \"{evidence}\\n\\n{question}\" }"
)]
pub struct UserSettings {
    #[schemars(with = "Option<WrittenReplacement>")]
    pub replace: Option<Replacement>,
    pub prepend: Option<String>,
    pub append: Option<String>,
    pub template: Option<String>,
}

impl UserSettings {
    /// Checks the table as an experiment wrote it. `has_pattern` is whether evidence is marked.
    pub fn resolve(&self, has_pattern: bool) -> Result<UserChange, String> {
        let texts = [&self.prepend, &self.append, &self.template];
        if texts.into_iter().flatten().count() + usize::from(self.replace.is_some()) != 1 {
            let keys = "`replace`, `prepend`, `append` and `template`";
            return Err(format!("`user` takes exactly one of {keys}"));
        }
        if (texts.into_iter().flatten()).any(|text| text.trim().is_empty()) {
            return Err("the text is empty; fill it in, or remove `user`".into());
        }
        if let Some(Replacement { from, to }) = &self.replace
            && (from.is_empty() || from == to)
        {
            return Err(
                "this would replace nothing; write replace = [\"old text\", \"new text\"]".into(),
            );
        }
        let template = (self.template.as_ref()).map(|text| Template::parse(text, has_pattern));
        Ok(UserChange {
            replace: self.replace.clone(),
            template: template.transpose()?,
            prepend: self.prepend.clone(),
            append: self.append.clone(),
        })
    }
}

/// A change to the question's message. Crossed variants may fill several parts, which apply in
/// this order.
#[derive(Clone, Debug, Default)]
pub struct UserChange {
    /// Replaces every occurrence, in the retrieved text too.
    pub replace: Option<Replacement>,
    pub template: Option<Template>,
    /// Adds a paragraph at the start.
    pub prepend: Option<String>,
    /// Adds a paragraph at the end.
    pub append: Option<String>,
}

impl UserChange {
    pub(crate) fn drops_evidence(&self) -> bool {
        (self.template.as_ref()).is_some_and(|template| template.drops_evidence)
    }

    /// Applies `replace`, which comes before the cuts so that it finds the text as it was logged.
    pub(crate) fn reword(
        &self,
        message: &mut Message,
        retrieved: &mut Retrieved,
    ) -> Result<(), Unchanged> {
        let Some(Replacement { from, to }) = &self.replace else {
            return Ok(());
        };
        let (mut found, mut start) = (Vec::new(), 0);
        for text in texts_mut(message) {
            found.extend(text.match_indices(from).map(|(at, _)| start + at));
            start += text.len() + 1;
            *text = text.replace(from, to).into();
        }
        if found.is_empty() {
            return Err(Unchanged::TextNotInMessage);
        }
        // A replacement that crosses an edge of the retrieved text goes with what precedes the edge.
        retrieved.follow(message, |offset| {
            let before = found.partition_point(|&at| at < offset);
            let end = found[..before].last().map_or(0, |at| at + from.len());
            offset.max(end) - before * from.len() + before * to.len()
        });
        Ok(())
    }

    /// Applies the other parts, to the retrieved text that the cuts have left.
    pub(crate) fn arrange(
        &self,
        message: &mut Message,
        retrieved: &mut Retrieved,
    ) -> Result<(), Unchanged> {
        if let Some(template) = &self.template {
            template.fill(message, retrieved)?;
        }
        if let Some(opening) = &self.prepend {
            let first = texts_mut(message).next();
            match first {
                Some(text) => *text = [opening, BLANK_LINE, text].concat().into(),
                None => (message.content).insert(0, Block::Text(opening.as_str().into())),
            }
            retrieved.shift(opening.len() + BLANK_LINE.len());
        }
        if let Some(closing) = &self.append {
            match message.content.last_mut() {
                Some(Block::Text(text)) => *text = [text, BLANK_LINE, closing].concat().into(),
                _ => message.content.push(Block::Text(closing.as_str().into())),
            }
        }
        Ok(())
    }

    /// The variant's own words, which a model may quote as it may a system prompt's.
    pub(crate) fn additions(&self) -> impl Iterator<Item = Text> {
        let parts = self.template.iter().flat_map(|template| &template.parts);
        let literals = parts.filter_map(|part| match part {
            Part::Literal(text) => Some(text),
            _ => None,
        });
        (self.replace.iter().map(|replacement| &replacement.to))
            .chain(literals)
            .chain(self.prepend.iter().chain(&self.append))
            .filter(|text| !text.trim().is_empty())
            .map(|text| text.as_str().into())
    }
}

fn texts_mut(message: &mut Message) -> impl Iterator<Item = &mut Text> {
    message.content.iter_mut().filter_map(|block| match block {
        Block::Text(text) => Some(text),
        _ => None,
    })
}

/// The text of a message. It is parsed once, so braces in logged text are never read.
#[derive(Clone, Debug)]
pub struct Template {
    parts: Vec<Part>,
    drops_evidence: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Literal(String),
    Question,
    Evidence,
}

/// A word in double or single braces. Any other brace, as in an example of JSON, is text.
static PLACEHOLDER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\{\{[A-Za-z_]+\}\}|\{ *[A-Za-z_]+ *\}").ok());

impl Template {
    fn parse(text: &str, has_pattern: bool) -> Result<Self, String> {
        if [r"{question}\n", r"{evidence}\n"]
            .iter()
            .any(|slip| text.contains(slip))
        {
            return Err(r"this would send a backslash and an n; write the template in double quotes, where \n is a line break".into());
        }
        let (mut parts, mut copied) = (Vec::new(), 0);
        for found in PLACEHOLDER.iter().flat_map(|regex| regex.find_iter(text)) {
            parts.push(Part::Literal(text[copied..found.start()].into()));
            parts.push(match found.as_str() {
                "{question}" => Part::Question,
                "{evidence}" => Part::Evidence,
                word if word.starts_with("{{") => Part::Literal(word[1..word.len() - 1].into()),
                word => {
                    let name = word.trim_matches(['{', '}', ' ']);
                    return Err(format!(
                        "a template places {{question}} and {{evidence}}, and not {word}; \
                         to send that as text, write {{{{{name}}}}}"
                    ));
                }
            });
            copied = found.end();
        }
        parts.push(Part::Literal(text[copied..].into()));
        if !parts.contains(&Part::Question) {
            return Err("the template would not send the question; put {question} in it".into());
        }
        let has_evidence = parts.contains(&Part::Evidence);
        if has_evidence && !has_pattern {
            return Err("nothing marks the text that {evidence} stands for; add an [evidence] table with its `pattern`".into());
        }
        Ok(Self {
            parts,
            drops_evidence: has_pattern && !has_evidence,
        })
    }

    /// Writes the text in place of the first text block, and removes the other text blocks.
    fn fill(&self, message: &mut Message, retrieved: &mut Retrieved) -> Result<(), Unchanged> {
        // With no retrieved text to move or drop, the event would only dilute the effect.
        let acts_on_evidence = self.drops_evidence || self.parts.contains(&Part::Evidence);
        if acts_on_evidence && retrieved.texts.is_empty() {
            return Err(Unchanged::NoRetrievedText);
        }
        let question = retrieved.rest_of(message);
        let (mut text, mut places) = (String::new(), Vec::new());
        for part in &self.parts {
            match part {
                Part::Literal(literal) => text.push_str(literal),
                Part::Question => text.push_str(&question),
                Part::Evidence => {
                    let passages = retrieved.texts.iter().map(|passage| passage.trim());
                    for (index, passage) in passages.filter(|text| !text.is_empty()).enumerate() {
                        text.push_str(if index == 0 { "" } else { BLANK_LINE });
                        places.push(text.len()..text.len() + passage.len());
                        text.push_str(passage);
                    }
                }
            }
        }
        if text == *message.text() {
            return Err(Unchanged::SameMessage);
        }
        *retrieved = Retrieved::at(&text, places);
        let is_text = |block: &Block| matches!(block, Block::Text(_));
        let first = (message.content.iter().position(is_text)).unwrap_or(message.content.len());
        message.content.retain(|block| !is_text(block));
        message.content.insert(first, Block::Text(text.into()));
        Ok(())
    }
}
