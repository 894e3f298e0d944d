//! Finds and rewrites the retrieved text in a question's message, leaving the question alone.

use std::ops::Range;

use reenact_wire::{Block, Message, Text};
use regex::Regex;

/// The matches of the evidence pattern. They are found once, because a cut may remove their
/// markers.
pub(crate) struct Retrieved {
    /// Byte ranges in the text that [`Message::text`] returns.
    places: Vec<Range<usize>>,
    /// The current text for each range.
    pub texts: Vec<Text>,
}

impl Retrieved {
    pub fn find(question: &Message, pattern: Option<&Regex>) -> Self {
        let text = question.text();
        let places = marked(&text, pattern).map(|mark| mark.range()).collect();
        Self::at(&text, places)
    }

    pub fn at(text: &str, places: Vec<Range<usize>>) -> Self {
        let texts = (places.iter().map(|place| text[place.clone()].into())).collect();
        Self { places, texts }
    }

    /// Reads the texts again from a message whose editing has `moved` each offset.
    pub fn follow(&mut self, question: &Message, moved: impl Fn(usize) -> usize) {
        let places = (self.places.iter()).map(|place| moved(place.start)..moved(place.end));
        *self = Self::at(&question.text(), places.collect());
    }

    /// Allows for `length` bytes that were added at the start of the message.
    pub fn shift(&mut self, length: usize) {
        for place in &mut self.places {
            *place = place.start + length..place.end + length;
        }
    }

    /// The message's text without the retrieved text.
    pub fn rest_of(&self, question: &Message) -> Text {
        let text = question.text();
        let (mut parts, mut start) = (Vec::new(), 0);
        for place in &self.places {
            parts.push(text[start..place.start].trim());
            start = place.end;
        }
        if parts.is_empty() {
            return text;
        }
        parts.push(text[start..].trim());
        parts.retain(|part| !part.is_empty());
        parts.join("\n").into()
    }

    /// Writes the texts into the message. A text that spanned several blocks goes in the first.
    pub fn write(&self, question: &mut Message) {
        let logged = question.text();
        let mut edits = (self.places.iter().zip(&self.texts))
            .filter(|(place, text)| logged[(*place).clone()] != ***text)
            .peekable();
        let (mut start, mut copied) = (0, 0);
        question.content.retain_mut(|block| {
            let Block::Text(text) = block else {
                return true;
            };
            let end = start + text.len();
            let mut edited = String::new();
            while let Some((place, new)) = edits.next_if(|(place, _)| place.start <= end) {
                edited.extend([&logged[copied..place.start], new]);
                copied = place.end;
            }
            edited.push_str(logged.get(copied..end).unwrap_or_default());
            start = end + 1;
            copied = copied.max(start);
            if edited == **text {
                return true;
            }
            *text = edited.into();
            !text.trim().is_empty()
        });
    }
}

/// A text split into its enclosing tags or code fence, if any, and its body. Cuts change only the
/// body, because an unclosed tag would seem to enclose whatever follows.
#[derive(Clone, Copy)]
pub(crate) struct Framed<'a> {
    pub opening: &'a str,
    pub body: &'a str,
    pub closing: &'a str,
}

impl<'a> Framed<'a> {
    pub fn new(text: &'a str) -> Self {
        let inside = inside(text.trim()).map_or(text, str::trim);
        let start = inside.as_ptr().addr() - text.as_ptr().addr();
        Self {
            opening: &text[..start],
            body: inside,
            closing: &text[start + inside.len()..],
        }
    }

    pub fn around(self, body: &str) -> String {
        [self.opening, body, self.closing].concat()
    }
}

fn inside(text: &str) -> Option<&str> {
    let (rest, closing) = match text.strip_prefix("```") {
        Some(fenced) => (fenced.split_once('\n')?.1, "```".to_owned()),
        None => {
            let (tag, rest) = text.strip_prefix('<')?.split_once('>')?;
            (rest, format!("</{}>", tag.split_whitespace().next()?))
        }
    };
    (rest.strip_suffix(&closing)).filter(|inside| !inside.contains(&closing))
}

fn marked<'a>(text: &'a str, pattern: Option<&Regex>) -> impl Iterator<Item = regex::Match<'a>> {
    let matches = pattern.into_iter().flat_map(|p| p.find_iter(text));
    matches.filter(|found| !found.is_empty())
}
