//! Reads figures, dates, identifiers and names from text, deterministically.
//!
//! `token` splits the text. `scan` walks the tokens once and calls `date`, `figure`, `identifier`
//! and `ideographs`. `names` picks proper names from the rest. `index` stores the result for
//! look-ups, and `sections` does so piece by piece.
//!
//! A figure is a `numeral`, in digits or `spelt` out, with a `unit`, a `currency` or a `role`. Each
//! token has a `locale`, which decides its separators and its `lexicon`.

mod calendar;
mod currency;
mod currency_list;
mod date;
mod date_digits;
mod figure;
mod fiscal;
mod foreign_number;
mod identifier;
pub(crate) mod ideographs;
pub(crate) mod index;
mod json;
pub(crate) mod language;
pub(crate) mod lexicon;
#[cfg(test)]
mod linear_time;
mod locale;
pub(crate) mod matching;
pub(crate) mod names;
mod number;
pub(crate) mod numeral;
#[cfg(test)]
mod public_data;
mod role;
pub(crate) mod scan;
pub(crate) mod sections;
mod spelt;
mod time;
pub(crate) mod token;
mod unit;
pub(crate) mod value;
pub(crate) mod words;
mod written;

use std::sync::OnceLock;

use crate::Prose;
use index::Index;
use locale::Locale;
use scan::Scan;
use sections::{Section, Sections};

pub use locale::UnknownLocale;

/// Reads figures, dates, identifiers and names. By default it reads US English.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reader {
    locale: Locale,
}

impl Reader {
    /// A reader for a locale such as `de` or `en-GB`.
    pub fn for_locale(tag: &str) -> Result<Self, UnknownLocale> {
        Locale::from_tag(tag).map(|locale| Self { locale })
    }

    /// Like [`Self::read`], for a text that may be a tool's result. A lone number is read as JSON.
    pub fn read_evidence<'t>(&self, text: &'t str) -> Reading<'t> {
        match text.trim().parse::<f64>() {
            Ok(_) => Self::default().read(text),
            Err(_) => self.read(text),
        }
    }

    /// Prepares a text for look-ups. Nothing is read until the first one.
    pub fn read<'t>(&self, text: &'t str) -> Reading<'t> {
        Reading {
            reader: *self,
            text,
            prose: None,
            index: OnceLock::new(),
            sections: OnceLock::new(),
        }
    }

    pub(crate) fn scan<'t>(&self, text: &'t str) -> Scan<'t> {
        Scan::new(text, self.locale, false)
    }
}

/// A text in which facts can be looked up. It is read once, and can be shared among threads.
#[derive(Debug)]
pub struct Reading<'t> {
    reader: Reader,
    text: &'t str,
    /// The same text, if it has been read already.
    pub(crate) prose: Option<&'t Prose<'t>>,
    index: OnceLock<Index>,
    sections: OnceLock<Sections>,
}

impl<'t> Reading<'t> {
    pub fn text(&self) -> &'t str {
        self.text
    }

    /// Reuses the work done for `prose`, if that covers the whole text.
    pub(crate) fn with_prose(self, prose: &'t Prose<'t>) -> Self {
        let prose = prose.is_whole().then_some(prose);
        Self { prose, ..self }
    }

    pub(crate) fn index(&self) -> &Index {
        match self.prose {
            Some(prose) => prose.index(),
            None => (self.index).get_or_init(|| Index::new(&self.reader.scan(self.text))),
        }
    }

    /// Whether `holds` is true of the index of any section. `words` hints which sections to try
    /// first.
    pub(crate) fn finds(&self, words: &str, holds: impl Fn(&Index) -> bool) -> bool {
        if self.prose.is_some() || self.index.get().is_some() || !Sections::are_needed(self.text) {
            return holds(self.index());
        }
        self.sections.get_or_init(|| Sections::of(self.text)).any(
            self.reader.locale,
            self.text,
            words,
            holds,
        )
    }

    /// The most indexes that a look-up may have to try.
    pub(crate) fn most_indexes(&self) -> usize {
        Sections::most(self.text)
    }

    /// Scans each section in turn. The scans are too large to keep.
    pub(crate) fn sections(&self) -> impl Iterator<Item = (Section, Scan<'t>)> {
        Section::all(self.text).into_iter().map(|section| {
            let scan = section.scan(self.reader.locale, self.text);
            (section, scan)
        })
    }

    /// Builds the index from an existing scan, if the scan covers the whole text.
    pub(crate) fn keep_index(&self, scan: &Scan) {
        if scan.tokens.text.len() == self.text.len() {
            self.index.get_or_init(|| Index::new(scan));
        }
    }
}
