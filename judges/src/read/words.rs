//! Finds phrases in a text by whole words, ignoring case and punctuation.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::token::{Kind, Tokens, join_keys};

/// The key and the tokens of each word in a run. Letters and digits that touch are one word.
pub(crate) fn words<'a>(
    tokens: &'a Tokens,
    run: Range<usize>,
) -> impl Iterator<Item = (u64, Range<usize>)> + 'a {
    let mut next = run.start;
    std::iter::from_fn(move || {
        let start = (next..run.end).find(|&index| tokens.at(index).kind != Kind::Mark)?;
        let mut key = tokens.at(start).key;
        next = start + 1;
        while next < run.end
            && tokens.at(next).touches()
            && tokens.at(next).is_alphanumeric()
            && tokens.at(start).is_alphanumeric()
        {
            key = join_keys([key, tokens.at(next).key]);
            next += 1;
        }
        Some((key, start..next))
    })
}

/// Sorting costs about this many linear searches, so it is put off until that many have been made.
const PASSES_BEFORE_SORTING: usize = 64;
/// How many words deep the places are sorted.
const DEPTH: usize = 8;

/// A key that no word has, which separates two texts.
const BREAK: u64 = u64::MAX;

#[derive(Debug, Default)]
pub(crate) struct WordIndex {
    keys: Vec<u64>,
    passes: AtomicUsize,
    sorted: OnceLock<Vec<usize>>,
}

impl WordIndex {
    pub fn new(tokens: &Tokens) -> Self {
        let mut keys = Vec::with_capacity(tokens.all.len());
        keys.extend(words(tokens, 0..tokens.all.len()).map(|(key, _)| key));
        keys.shrink_to_fit();
        Self {
            keys,
            ..Self::default()
        }
    }

    /// Adds the words of another text.
    pub fn append(&mut self, tokens: &Tokens) {
        let keys = words(tokens, 0..tokens.all.len()).map(|(key, _)| key);
        self.keys.extend(keys.chain([BREAK]));
        self.sorted.take();
    }

    pub fn contains(&self, phrase: &[u64]) -> bool {
        let Some(first) = phrase.first() else {
            return false;
        };
        if self.passes.fetch_add(1, Ordering::Relaxed) < PASSES_BEFORE_SORTING {
            return self
                .keys
                .windows(phrase.len())
                .any(|words| words[0] == *first && words == phrase);
        }
        self.places(phrase).next().is_some()
    }

    /// The number of each word at which the phrase starts.
    pub fn places<'a>(&'a self, phrase: &'a [u64]) -> impl Iterator<Item = usize> + 'a {
        let head = |place: usize| &self.keys[place..self.keys.len().min(place + DEPTH)];
        let sorted = self.sorted.get_or_init(|| {
            let mut places: Vec<usize> = (0..self.keys.len()).collect();
            places.sort_unstable_by_key(|&place| head(place));
            places
        });
        let wanted = &phrase[..phrase.len().min(DEPTH)];
        sorted[sorted.partition_point(|&place| head(place) < wanted)..]
            .iter()
            .copied()
            .take_while(move |&place| head(place).starts_with(wanted))
            .filter(move |&place| self.keys[place..].starts_with(phrase))
    }
}
