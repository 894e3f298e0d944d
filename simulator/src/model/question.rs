//! Finds the user's question in a message that may also hold documents.

use super::text::{self, Terms};

/// A question is read no further than this many characters.
const QUESTION_CHARS: usize = 2_000;

pub(super) struct Question<'a> {
    pub text: &'a str,
    topics: Terms,
    words: Terms,
}

impl<'a> Question<'a> {
    /// The message's last paragraph of substance, outside markup such as `<context>…</context>`.
    pub fn within(message: &'a str) -> Self {
        let paragraph = last_paragraph(outside_markup(message)).or_else(|| last_paragraph(message));
        let text = text::first_chars(paragraph.unwrap_or(message).trim(), QUESTION_CHARS);
        Self {
            text,
            topics: text::topics(text),
            words: text::words(text).map(text::plain).collect(),
        }
    }

    /// How many of its keywords another text shares.
    pub fn overlap(&self, other: &str) -> usize {
        text::topics(other).intersection(&self.topics).count()
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.words.contains(&text::plain(word))
    }

    pub fn new_facts_of(&self, statements: &[String]) -> Terms {
        let facts = statements.iter().flat_map(|line| self.new_facts(line));
        facts.collect()
    }

    /// A statement's facts, less those that the question gives.
    pub fn new_facts(&self, statement: &str) -> impl Iterator<Item = String> {
        text::fact_words(statement)
            .map(text::plain)
            .filter(|fact| !self.words.contains(fact))
    }
}

fn last_paragraph(text: &str) -> Option<&str> {
    text.rsplit("\n\n")
        .find(|paragraph| text::words(paragraph).any(text::is_keyword))
}

fn outside_markup(message: &str) -> &str {
    let mut rest = message;
    while let Some((before, closing)) = rest.rsplit_once("</") {
        let Some((tag, after)) = closing.split_once('>') else {
            break;
        };
        if !after.trim().is_empty() {
            return after;
        }
        match before.rfind(&format!("<{tag}")) {
            Some(opening) => rest = &before[..opening],
            None => break,
        }
    }
    rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn documents_and_sign_offs_are_not_the_question() {
        for message in [
            "Any B-7?",
            "Some padding.\n\nAny B-7?\n\nThanks",
            "<context>\nOne.\n\nTwo.\n</context>\nAny B-7?",
            "Any B-7?\n<doc id=1>One.</doc>\n<doc id=2>Two.</doc>\n",
        ] {
            assert_eq!(Question::within(message).text, "Any B-7?");
        }
    }
}
