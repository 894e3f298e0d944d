//! Stores each repeated stretch of request text once.
//!
//! A body is cut into pieces where messages, tools and paragraphs end, and each new piece gets
//! the next number. A request is then a few ranges of numbers: a system prompt, a tool list or
//! 500 KB of a padding corpus is one range wherever it comes again. Any cut is lossless, so the
//! cuts need no knowledge of JSON.

use std::collections::HashMap;
use std::mem;

use foldhash::fast::RandomState;
use xxhash_rust::xxh3::xxh3_128;

/// The ends of list items, of paragraphs in a JSON string, and of the same in a judge's message,
/// which is JSON inside a JSON string.
const BOUNDARIES: [&str; 6] = ["},{", "}]", "[{", r"\n\n", r"\\n\\n", r#"\",\""#];
/// A shorter piece would cost more to refer to than to repeat.
const SHORTEST_PIECE: usize = 44;
/// Twice this many pieces are remembered. One that is forgotten is merely stored again.
const GENERATION: usize = 200_000;

/// The number of a first piece, and a count of consecutive pieces.
pub type Range = (u64, u64);

/// A body, as the journal holds it.
#[derive(Debug, PartialEq)]
pub struct Split<'a> {
    /// The number of the first of `new`.
    pub first_new: u64,
    pub new: Vec<&'a str>,
    pub ranges: Vec<Range>,
}

#[derive(Default)]
pub struct Texts {
    next: u64,
    recent: HashMap<[u8; 16], u64, RandomState>,
    earlier: HashMap<[u8; 16], u64, RandomState>,
}

impl Texts {
    pub fn split<'a>(&mut self, body: &'a str) -> Split<'a> {
        let mut split = Split {
            first_new: self.next,
            new: Vec::new(),
            ranges: Vec::new(),
        };
        // Hashing comes first, so that the look-ups' waits for memory overlap.
        let hashed = pieces(body).map(|piece| (piece, xxh3_128(piece.as_bytes()).to_le_bytes()));
        for (piece, hash) in Vec::from_iter(hashed) {
            let number = self.find(hash).unwrap_or_else(|| {
                split.new.push(piece);
                self.number(hash)
            });
            match split.ranges.last_mut() {
                Some((first, count)) if *first + *count == number => *count += 1,
                _ => split.ranges.push((number, 1)),
            }
        }
        split
    }

    /// Remembers pieces that an earlier run stored.
    pub fn recall<'a>(&mut self, first: u64, pieces: impl IntoIterator<Item = &'a str>) {
        self.next = first;
        for piece in pieces {
            self.number(xxh3_128(piece.as_bytes()).to_le_bytes());
        }
    }

    /// Undoes a split that could not be written.
    pub fn take_back(&mut self, split: &Split) {
        *self = Self {
            next: split.first_new,
            ..Self::default()
        };
    }

    fn find(&mut self, hash: [u8; 16]) -> Option<u64> {
        self.recent.get(&hash).copied().or_else(|| {
            let number = *self.earlier.get(&hash)?;
            self.remember(hash, number);
            Some(number)
        })
    }

    fn number(&mut self, hash: [u8; 16]) -> u64 {
        let number = self.next;
        self.next = number.saturating_add(1);
        self.remember(hash, number);
        number
    }

    fn remember(&mut self, hash: [u8; 16], number: u64) {
        if self.recent.len() >= GENERATION {
            self.earlier = mem::take(&mut self.recent);
        }
        self.recent.insert(hash, number);
    }
}

fn pieces(mut body: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, body) = body.split_at(piece_length(body.as_bytes()).unwrap_or(body.len()));
        (!piece.is_empty()).then_some(piece)
    })
}

/// The length up to the end of the first boundary that leaves a long enough piece.
fn piece_length(body: &[u8]) -> Option<usize> {
    let rest = body.get(SHORTEST_PIECE..)?;
    memchr::memchr3_iter(b'}', b'[', b'\\', rest).find_map(|at| {
        let starts_here = |boundary: &&str| rest[at..].starts_with(boundary.as_bytes());
        Some(SHORTEST_PIECE + at + BOUNDARIES.into_iter().find(starts_here)?.len())
    })
}

#[cfg(test)]
mod tests {

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_stretch_of_a_corpus_is_one_range_the_second_time() {
        let passages: Vec<_> = (0..100)
            .map(|n| format!("Passage {n} {}", "and so on ".repeat(9)))
            .collect();
        let body =
            |from: usize, to: usize| format!(r"{}\n\nWhy?", passages[from..to].join(r"\n\n"));
        let mut texts = Texts::default();
        assert_eq!(texts.split(&body(0, 100)).new.len(), 101);
        let again = body(20, 70);
        assert_eq!(
            texts.split(&again),
            Split {
                first_new: 101,
                new: vec![],
                ranges: vec![(20, 50), (100, 1)]
            }
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn bodies_come_back_byte_for_byte(bodies in prop::collection::vec(r"(é{30}|a{50}|\},\{|\\n|\}\]|x){0,30}", 1..6)) {
            let (mut texts, mut stored) = (Texts::default(), Vec::new());
            for body in &bodies {
                let split = texts.split(body);
                stored.extend(&split.new);
                let pieces = split.ranges.iter().flat_map(|&(first, count)| first..first + count);
                prop_assert_eq!(&pieces.map(|number| -> &str { stored[number as usize] }).collect::<String>(), body);
            }
        }
    }
}
