//! The retrieved text in a question's message, which can be changed while the question is not.

use std::ops::Range;

use reenact_wire::{Block, Message, Text};
use regex::Regex;

/// What the evidence pattern matches. It is matched once, since a cut may remove its markers.
pub(crate) struct Retrieved {
    /// In the message's text blocks, joined as [`Message::text`] joins them.
    places: Vec<Range<usize>>,
    /// What now belongs in each place.
    pub texts: Vec<Text>,
}

impl Retrieved {
    pub fn find(question: &Message, pattern: Option<&Regex>) -> Self {
        let text = question.text();
        let found = marked(&text, pattern).map(|mark| (mark.range(), Text::from(mark.as_str())));
        let (places, texts) = found.unzip();
        Self { places, texts }
    }

    /// Puts the texts in their places. One that spanned blocks goes in the first of them.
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

/// A text inside a pair of tags or a code fence, if it has one. A cut leaves that in place, or
/// whatever follows would seem to lie within it.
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

pub(crate) fn marked<'a>(
    text: &'a str,
    pattern: Option<&Regex>,
) -> impl Iterator<Item = regex::Match<'a>> {
    let matches = pattern.into_iter().flat_map(|p| p.find_iter(text));
    matches.filter(|found| !found.is_empty())
}
