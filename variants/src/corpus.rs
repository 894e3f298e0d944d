//! The text that padding is taken from.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

const PASSAGE_CHARS: usize = 2000;
/// The longest word that is kept whole. Longer text with no spaces, such as Chinese, is cut
/// anywhere.
const WORD_CHARS: usize = 40;
const BLANK_LINE: &str = "\n\n";

/// Documents cut into passages. No passage holds a blank line, so splitting padding at its blank
/// lines gives the passages back, and each can be stored once.
pub struct Corpus {
    passages: Vec<CorpusPassage>,
    chars: u64,
}

struct CorpusPassage {
    text: String,
    chars: usize,
    is_used: AtomicBool,
}

impl CorpusPassage {
    fn new(text: String, chars: usize) -> Self {
        Self {
            text,
            chars,
            is_used: AtomicBool::new(false),
        }
    }
}

impl Corpus {
    /// Cuts the documents at paragraphs; `None` when they hold no text.
    pub fn new(documents: impl IntoIterator<Item = String>) -> Option<Self> {
        let passages: Vec<CorpusPassage> = (documents.into_iter())
            .flat_map(|document| passages(document.trim_start_matches('\u{feff}')))
            .collect();
        let chars = passages.iter().map(|passage| passage.chars as u64).sum();
        (!passages.is_empty()).then_some(Self { passages, chars })
    }

    /// Each passage that padding has used so far, and `None` for the others.
    pub fn excerpt(&self) -> impl Iterator<Item = Option<&str>> {
        (self.passages.iter()).map(|passage| {
            (passage.is_used.load(Ordering::Relaxed)).then_some(passage.text.as_str())
        })
    }

    /// Rebuilds a corpus of `chars` characters from its [`excerpt`](Self::excerpt). It reproduces
    /// the earlier padding; other padding stops at the first missing passage.
    pub fn of_excerpt(excerpt: &[Option<String>], chars: u64) -> Option<Self> {
        let passage = |text: &Option<String>| match text {
            Some(text) if !text.is_empty() => {
                CorpusPassage::new(text.clone(), text.chars().count())
            }
            _ => CorpusPassage::new(String::new(), usize::MAX),
        };
        let passages: Vec<CorpusPassage> = excerpt.iter().map(passage).collect();
        (!passages.is_empty()).then_some(Self { passages, chars })
    }

    /// The characters in all its passages.
    pub fn chars(&self) -> u64 {
        self.chars
    }

    /// Consecutive passages, each followed by a blank line, that fill `max_chars` to within a word.
    /// Returns `None` if no word fits.
    pub(crate) fn padding(&self, start: u64, mut max_chars: usize) -> Option<String> {
        let start = (start % self.passages.len() as u64) as usize;
        let mut padding = String::with_capacity(max_chars);
        for passage in self.passages[start..]
            .iter()
            .chain(self.passages.iter().cycle())
        {
            passage.is_used.store(true, Ordering::Relaxed);
            max_chars = max_chars.saturating_sub(BLANK_LINE.len());
            if passage.chars > max_chars {
                let last = cut_at_word(&passage.text, max_chars);
                if !last.is_empty() {
                    padding.extend([last, BLANK_LINE]);
                }
                break;
            }
            padding.extend([&passage.text, BLANK_LINE]);
            max_chars -= passage.chars;
        }
        (!padding.is_empty()).then_some(padding)
    }
}

impl fmt::Debug for Corpus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Corpus({} passages)", self.passages.len())
    }
}

/// Packs a document's paragraphs into passages, with a single line break between paragraphs.
fn passages(document: &str) -> Vec<CorpusPassage> {
    let lines: Vec<&str> = document.lines().map(str::trim_end).collect();
    let mut passages: Vec<CorpusPassage> = Vec::new();
    for paragraph in lines.split(|line| line.is_empty()) {
        let paragraph = paragraph.join("\n");
        let mut rest = paragraph.trim_start();
        while !rest.is_empty() {
            let text = cut_at_word(rest, PASSAGE_CHARS);
            rest = rest[text.len()..].trim_start();
            let chars = text.chars().count();
            match passages.last_mut() {
                Some(last) if last.chars + 1 + chars <= PASSAGE_CHARS => {
                    last.text.extend(["\n", text]);
                    last.chars += 1 + chars;
                }
                _ => passages.push(CorpusPassage::new(text.to_owned(), chars)),
            }
        }
    }
    passages
}

/// The longest start of `text` that has at most `chars` characters and does not split a word.
fn cut_at_word(text: &str, chars: usize) -> &str {
    let Some((end, next)) = text.char_indices().nth(chars) else {
        return text;
    };
    let space = (text[..end + next.len_utf8()].char_indices().rev())
        .take(WORD_CHARS)
        .find(|(_, c)| c.is_whitespace());
    match space {
        Some((space, _)) => text[..space].trim_end(),
        None if chars < WORD_CHARS => "",
        None => &text[..end],
    }
}
