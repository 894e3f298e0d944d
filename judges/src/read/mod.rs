//! The one deterministic reader of values.
//!
//! `token` cuts the text up; `scan` walks the tokens once and calls on `date`, `figure` and
//! `identifier`; `names` picks proper names from what is left. `matching` and `words` index the
//! result, so that a lookup does not read the text again.

mod date;
mod figure;
mod identifier;
pub(crate) mod lexicon;
pub(crate) mod matching;
pub(crate) mod names;
mod numeral;
pub(crate) mod scan;
pub(crate) mod token;
pub(crate) mod value;
pub(crate) mod words;

use std::sync::OnceLock;

use matching::{Side, ValueIndex};
use scan::Scan;
use words::WordIndex;

/// Reads figures, dates, identifiers and names in English text.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Reader {}

impl Reader {
    /// Prepares a text to be asked about facts. Nothing is read until the first question.
    pub fn read<'t>(&self, text: &'t str) -> Reading<'t> {
        Reading {
            reader: *self,
            text,
            index: OnceLock::new(),
        }
    }

    pub(crate) fn scan<'t>(&self, text: &'t str) -> Scan<'t> {
        Scan::new(text)
    }
}

/// A text that can say which facts it states. It is read once, and can be shared among threads.
#[derive(Debug)]
pub struct Reading<'t> {
    reader: Reader,
    text: &'t str,
    index: OnceLock<Index>,
}

#[derive(Debug)]
pub(crate) struct Index {
    pub values: ValueIndex,
    pub words: WordIndex,
}

impl Index {
    pub fn new(scan: &Scan) -> Self {
        let values = scan.mentions.iter().map(|mention| mention.value);
        Self {
            values: ValueIndex::new(Side::Text, values),
            words: WordIndex::new(&scan.tokens),
        }
    }
}

impl<'t> Reading<'t> {
    /// The text as it was given.
    pub fn text(&self) -> &'t str {
        self.text
    }

    pub(crate) fn index(&self) -> &Index {
        self.index
            .get_or_init(|| Index::new(&self.reader.scan(self.text)))
    }

    /// The full scan, which is too large to keep. The index is built from it on the way.
    pub(crate) fn scan(&self) -> Scan<'t> {
        let scan = self.reader.scan(self.text);
        self.index.get_or_init(|| Index::new(&scan));
        scan
    }
}
